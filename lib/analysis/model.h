/* The analysis in memory: 24 bytes a call, 16 a message and 8 for a part in a collective. Calls
 * are numbered thread by thread in order of time, and everything else refers to those numbers.
 *
 *   end      one rank's side of an operation, such as a send or a receive
 *   part     one member's end of a collective
 *   meeting  a collective call that has no collective record, such as MPI_Comm_split
 *   context  a communicator or a window
 *   scope    a nest of named regions
 *   stretch  the code between two MPI calls of a thread, or the time inside one call */
#pragma once

#include "analysis/analysis.h"
#include "analysis/memo.h"
#include "analysis/moments.h"
#include "trace/reader.h"

#include <assert.h>

enum { SCOPED_SITE_BITS = 25, GAP_SCOPED_SITE = 0, EDGE_SITE = 0, OUTERMOST_SCOPE = 0 };

/* An MPI call, or a gap. A thread's calls never overlap: one that a callback interrupts with calls
 * of its own is cut into pieces. */
struct traced_call {
    int64_t begin_ns, end_ns;
    uint32_t cause; /* the call that it waited for, if it has a kind of wait */
    uint32_t scoped_site : SCOPED_SITE_BITS;
    uint32_t wait_kind : 4;
    uint32_t partner_unknown : 1;
    uint32_t is_prolonged : 1; /* its wait outlasts the start of its cause */
    uint32_t is_resumed : 1;   /* a later piece, so the call began before begin_ns */
};

static_assert(sizeof(struct traced_call) == 24, "ten million calls must fit in 512 MiB");

/* A wait that went on because the partner was descheduled inside its call. */
struct prolonged_wait {
    int64_t plain_end_ns, end_ns;
};

/* A call site within one nest of named regions, with what its function does. Calls share these. */
struct scoped_site {
    uint32_t call_site, scope;
    unsigned traits;
    enum function_class kind;
};

/* A nest of named regions. A parent comes before its children, and no region repeats in a nest. */
struct region_scope {
    uint32_t parent, region;
    int64_t elapsed_ns; /* as far as it is selected */
};

/* The calls that posted and completed one end of an operation. */
struct end_calls {
    uint32_t posted, done;
};

/* An end that was not found is posted by TRACE_NONE, and if it is a message's receive, its `done`
 * is its rank. A send that cannot wait is done by TRACE_NONE. */
struct pair {
    struct end_calls send, receive;
};

typedef ARRAY(struct pair) pair_list;

enum { KNOWN_EAGER = 0, NEVER_EAGER = UINT16_MAX };

struct message_envelope {
    uint32_t communicator, tag;
    uint64_t bytes;
};

struct probe {
    uint32_t call, message;
};

struct series_operation {
    uint32_t root;
    uint8_t type;       /* an OTF2_CollectiveOp */
    bool moves_data;    /* on every member, so that none can leave early */
    bool is_mismatched; /* the members disagree about it */
};

typedef ARRAY(struct end_calls) part_list;

/* The collectives of one communicator or window, in order. */
struct series {
    ARRAY(struct series_operation) operations;
    size_t whole_count; /* how many of the first have all their members */
};

/* The time for which a rank asked for or held a lock. */
struct epoch {
    uint32_t context, target, rank;
    struct end_calls calls;
    bool is_exclusive;
    int64_t release_ns;
};

struct meeting {
    uint32_t members, last; /* those in the archive, and the call of theirs that began last */
    bool is_mismatched;
};

struct meeting_part {
    uint32_t meeting; /* its number in the map, or TRACE_NONE if the archive does not tell */
    struct end_calls calls;
};

/* A polling loop that was taken to wait because it did little else. */
struct spin {
    uint32_t call;
    struct call_site at; /* of most of its polls */
    int64_t between_ns;  /* the part of its call that lies between them */
};

struct thread_role {
    bool listens;              /* it only awaits messages, while another thread of its rank works */
    int64_t awaits_threads_ns; /* as far as it is selected */
};

/* Calls, or TRACE_NONE. Of MPI_Finalize it is the last piece. */
struct rank_edges {
    uint32_t init, finalize;
};

struct analysis {
    struct trace *trace;
    struct analysis_options options;
    struct caveats caveats;
    ARRAY(struct traced_call) calls;
    uint32_t *first_calls; /* by thread, and one more for the end */
    struct map prolonged;  /* from a call to its prolonged_wait */
    moment_list *moments;  /* by thread */
    uint32_t *functions;   /* by site: a number for the function that names it, or 0 if unknown */
    ARRAY(struct call_site) call_sites;
    ARRAY(struct scoped_site) scoped_sites;
    ARRAY(struct region_scope) scopes;
    pair_list messages;
    ARRAY(struct message_envelope) envelopes; /* by message, if the options ask */
    ARRAY(uint16_t) send_sizes; /* by message: its bytes, NEVER_EAGER or KNOWN_EAGER */
    ARRAY(struct probe) probes;
    pair_list handshakes;  /* Win_post to Win_start, and Win_complete to Win_wait */
    struct series *series; /* by context */
    size_t context_count;
    struct memo parts; /* a part_list for each context and rank */
    ARRAY(struct epoch) epochs;
    struct map meetings; /* from a communicator and a number */
    ARRAY(struct meeting_part) meeting_parts;
    ARRAY(struct spin) spins;
    struct map loop_scores;    /* by call site; negative if its loops are often given up */
    struct thread_role *roles; /* by thread */
    struct rank_edges *edges;  /* by rank */
    /* When the last rank left MPI_Init and entered MPI_Finalize; the ends of time if unknown. */
    int64_t all_started_ns, all_finished_ns;
};

static inline const struct scoped_site *scoped_site_of(const struct analysis *analysis,
                                                       uint32_t call)
{
    return &analysis->scoped_sites.items[analysis->calls.items[call].scoped_site];
}

static inline uint32_t call_site_of(const struct analysis *analysis, uint32_t call)
{
    return scoped_site_of(analysis, call)->call_site;
}

static inline bool has_trait(const struct analysis *analysis, uint32_t call, unsigned any_of)
{
    return scoped_site_of(analysis, call)->traits & any_of;
}

static inline bool is_paired(const struct pair *pair)
{
    return pair->send.posted != TRACE_NONE && pair->receive.posted != TRACE_NONE;
}

static inline bool is_eager(const struct analysis *analysis, const struct pair *message)
{
    return analysis->send_sizes.items[message - analysis->messages.items] == KNOWN_EAGER;
}

static inline const struct prolonged_wait *prolonged_wait_of(const struct analysis *analysis,
                                                             const struct traced_call *call)
{
    return map_find(&analysis->prolonged, &(uint32_t){call - analysis->calls.items});
}

/* Its own beginning if it did not wait. */
static inline int64_t wait_end_ns(const struct analysis *analysis, const struct traced_call *call)
{
    if (call->wait_kind == WAIT_NONE)
        return call->begin_ns;
    if (call->is_prolonged)
        return prolonged_wait_of(analysis, call)->end_ns;
    int64_t cause_ns = analysis->calls.items[call->cause].begin_ns;
    return cause_ns < call->end_ns ? cause_ns : call->end_ns;
}

static inline void mark_partner_unknown(struct analysis *analysis, uint32_t call)
{
    if (call != TRACE_NONE && !has_trait(analysis, call, TRAIT_IMMEDIATE))
        analysis->calls.items[call].partner_unknown = true;
}

/* Keeps sums over threads from overflowing, whatever times an archive holds. */
static inline int64_t most_ns_per_thread(const struct analysis *analysis)
{
    return TIME_LIMIT_NS / (int64_t)analysis->trace->threads.count;
}

/* Whether its time counts: it calls MPI, or it is the first of a recorded rank that never does. */
bool thread_counts(const struct analysis *analysis, uint32_t thread);
/* Whether it was descheduled for much of the time, and the archive does not tell when. */
bool has_unseen_preemptions(const struct analysis *analysis, uint32_t thread);
uint32_t thread_of(const struct analysis *analysis, uint32_t call);
/* The first of a thread's calls that begins after a time, or one past its last. */
uint32_t call_after(const struct analysis *analysis, uint32_t thread, int64_t ns);
struct call_view view_of(const struct analysis *analysis, uint32_t call);
struct wait wait_of(const struct analysis *analysis, uint32_t call);

/* `waiter` may have been held up until `cause` began. If `is_certain`, it cannot have ended before
 * that. WAIT_NONE gives such an order without any wait. */
typedef void dependency_visitor(void *context, enum wait_kind kind, uint32_t waiter, uint32_t cause,
                                bool is_certain);

/* The steps of analysis_run, in order. */
bool load_ranks(struct analysis *analysis, struct error *error);
void each_message_dependency(const struct analysis *analysis, dependency_visitor *visit,
                             void *context);
void each_collective_dependency(const struct analysis *analysis, dependency_visitor *visit,
                                void *context);
/* What contradicts a single clock is paired wrongly. */
void drop_impossible_pairs(struct analysis *analysis);
void drop_impossible_collectives(struct analysis *analysis);
/* Returns whether it moved a clock. */
bool align_clocks(struct analysis *analysis);
void find_eager_sends(struct analysis *analysis);
void each_one_sided_dependency(struct analysis *analysis, dependency_visitor *visit, void *context);

void each_meeting_dependency(struct analysis *analysis, dependency_visitor *visit, void *context);
void find_stalled_transfers(struct analysis *analysis);
void find_stalled_collectives(struct analysis *analysis);
void find_stalled_meetings(struct analysis *analysis);
void find_edges(struct analysis *analysis);
void find_listeners(struct analysis *analysis);
void find_functions(struct analysis *analysis);
void find_thread_waits(struct analysis *analysis);

/* For the members of one collective, and for the calls of one lock, once their waits are known. */
void find_stalled_members(struct analysis *analysis, enum wait_kind kind, const part_list *parts);
void check_lock_target(struct analysis *analysis, const struct epoch *epoch);

/* Whether `waiter` ended before `cause` began, by one and the same clock. */
bool ended_before(const struct analysis *analysis, uint32_t waiter, uint32_t cause);
/* `span` is the call's. Returns the part's index. */
uint32_t add_meeting_part(struct analysis *analysis, const struct span *span, uint32_t call);
/* The selection, without a rank's start-up and without what follows the job's end. */
struct selection selected_run(const struct analysis *analysis, uint32_t rank);

/* Call sites by index. `to` is TRACE_NONE for the time inside `from`. */
struct stretch_key {
    uint32_t from, to;
};

/* The code that a thread ran before one of its calls, or before its end. */
struct stretch_key stretch_before(const struct analysis *analysis, uint32_t thread, uint32_t call);

/* Visits the critical path backwards, a stretch or a call at a time. */
void walk_critical_path(const struct analysis *analysis,
                        void (*visit)(void *context, const struct path_segment *segment,
                                      struct stretch_key stretch),
                        void *context);
