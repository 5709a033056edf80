/* The records that a rank's loading leaves for pairing, and the steps that make waits of them. */
#pragma once

#include "analysis/model.h"

enum end_type {
    END_SEND,
    END_RECEIVE,
    END_PROBE, /* with a context of TRACE_NONE if what it found is not known */
    END_COLLECTIVE,
    END_MEETING,
    END_SIGNAL, /* the two sides of a handshake on a window */
    END_AWAIT,
    END_LOST, /* posted, but the archive does not say what became of it */
    END_CANCELLED,
};

/* The words of an end's key. Before it is mailed, the first two serve other orders. */
enum { KEY_ADDRESS, KEY_SERIES, KEY_ORDER, END_KEY_WORDS };

/* One rank's side of an operation. */
struct end {
    int64_t key[END_KEY_WORDS];
    struct call_ref posted, done; /* `done` is NO_CALL if it never was, or if a send cannot wait */
    uint64_t bytes;
    int64_t away_ns; /* of a part: from the start of `done` to the end of its last preemption */
    uint32_t context, peer, tag;
    uint8_t type, operation;
    bool is_resumed; /* `posted` is */
    bool completes;  /* it is only the second half of a request */
};

/* The time for which a rank asked for or held a lock. */
struct epoch {
    call_id posted, done;
    uint32_t context, target;
    bool is_exclusive;
};

/* A polling loop that was taken to wait because it did little else. */
struct spin {
    call_id call;
    struct call_site at; /* of most of its polls */
    int64_t between_ns;  /* the part of its call that lies between them */
};

/* What is needed only until the waits are known. */
struct wait_inquiry {
    struct analysis *analysis;
    struct sorted_list parts;
    struct list epochs, spins;
    struct map loop_scores;      /* by call site; negative if its loops are often given up */
    struct map series_limits;    /* by context, where its collectives go wrong */
    struct map unsynchronised;   /* sites of file calls that a member left before the last came */
    struct caveats loaded;       /* what this worker's ranks showed by themselves */
    struct clock_survey *clocks; /* while they are measured, and nothing else is wanted */
    uint16_t (*eager_limits)[2]; /* by sender, and by whether the receiver shares its clock */
    struct sorted_list dependencies, candidates, partners;
};

/* The steps of analysis_run, in order. All workers call them. */
bool load_ranks(struct wait_inquiry *inquiry, struct error *error);
/* For a trace with several clocks. Returns whether it moved any. */
bool align_clocks(struct wait_inquiry *inquiry);
/* Counts this worker's caveats anew, and notes every dependency. */
void pair_ends(struct wait_inquiry *inquiry);
void find_one_sided_dependencies(struct wait_inquiry *inquiry);
void find_waits(struct wait_inquiry *inquiry);
void find_stalls(struct wait_inquiry *inquiry);

/* The parts of pair_ends. The first returns false if it has learnt that it must be run again. */
bool line_up_collectives(struct wait_inquiry *inquiry);
void pair_messages(struct wait_inquiry *inquiry);

/* The end by the aligned clocks: itself, or the copy. It may be NULL. */
static inline const struct end *aligned_end(const struct analysis *analysis, const struct end *end,
                                            struct end *copy)
{
    int64_t ns = end ? analysis->threads[thread_of(end->posted.id)].late_shift_ns : 0;
    if (!ns)
        return end;
    *copy = *end;
    copy->posted.begin_ns += ns;
    copy->posted.end_ns += ns;
    copy->done.begin_ns += ns;
    copy->done.end_ns += ns;
    return copy;
}

static inline uint32_t clock_of(const struct analysis *analysis, call_id call)
{
    return analysis->trace->ranks.items[rank_of_call(analysis, call)].clock;
}

/* Whether `waiter` ended before `cause` was posted, by one and the same clock. */
static inline bool ended_before(const struct analysis *analysis, const struct call_ref *waiter,
                                const struct end *cause)
{
    return waiter->end_ns < cause->posted.begin_ns && !cause->is_resumed &&
           clock_of(analysis, waiter->id) == clock_of(analysis, cause->posted.id);
}
