/* Pairs a trace's messages and collectives, and finds who waited for whom. docs/waiting.md has the
 * method. Threads, regions, sites and communicators are indices into the trace's arrays.
 *
 * All workers call these functions together. A visitor runs on the first, unless it says otherwise.
 */
#pragma once

#include "analysis/selection.h"
#include "trace/blocks.h"
#include "trace/events.h"

struct analysis_options {
    /* Every rank is read whatever this says, since a cause can be anywhere. It limits the waits,
     * totals and findings to its ranks and times, and the critical path to its times. */
    struct selection selection;
    /* A loop that polls at least this often, until it succeeds, waits whatever it does between. */
    int64_t poll_gap_ns;
    uint64_t max_waits; /* about the most that are looked into for causes; 0 is all */
    bool with_events;   /* needed by analysis_replay. The report then has no regions. */
    bool with_messages; /* needed to visit them */
    bool without_waits; /* only the caveats and the messages are wanted */
};

enum { USUAL_MAX_WAITS = 100000 };

#define ANALYSIS_DEFAULTS                                                                          \
    {                                                                                              \
        .selection = SELECT_EVERYTHING, .max_waits = USUAL_MAX_WAITS                               \
    }

struct analysis;

/* Reads every event once. The trace and the options' list of ranks must outlive the result, which
 * the caller frees. Returns NULL with the reason in *error. */
struct analysis *analysis_run(struct trace *trace, const struct analysis_options *options,
                              struct error *error);
void analysis_free(struct analysis *analysis);

struct index_range analysis_own_threads(const struct analysis *analysis);

/* What a reader must be told before trusting the figures. They cover the whole trace. */
struct caveats {
    uint64_t messages;           /* paired */
    uint64_t corrected_messages; /* that arrived before they left, by the archive's clocks */
    int64_t largest_shift_ns;    /* by which a clock was moved to mend that */
    int64_t largest_reversal_ns; /* by which one still did, and was made to arrive as it left */
    int64_t clock_error_ns;      /* that remains between clocks, or -1 if unknown */
    uint64_t unpaired;   /* ends of messages, and collective calls, without their partners */
    uint64_t ambiguous;  /* ends that threads posted in no knowable order */
    uint64_t unmatched;  /* the unpaired ends that may have shifted other pairs */
    uint64_t lost;       /* the unpaired ends whose message was not received */
    uint64_t bare_calls; /* another tracer's sends and receives that have no record of a message */
    uint64_t unfinished_calls, dropped_calls;
    uint64_t dropped_pairs;   /* that cannot be, by one clock */
    uint64_t dropped_series;  /* communicators whose collectives cannot be, from some one on */
    uint64_t listeners;       /* threads */
    int64_t between_polls_ns; /* that count as MPI, in loops that slept or met the poll gap */
    int64_t work_or_sleep_ns; /* between polls, that count as outside MPI for lack of CPU times */
    uint32_t untraced_ranks;
};

const struct caveats *analysis_caveats(const struct analysis *analysis);

/* An MPI function at a call site. */
struct call_site {
    uint32_t region, site;
};

/* One call. The successful end of a polling loop begins where the loop did. */
struct call_view {
    uint32_t thread, rank;
    struct call_site at;
    int64_t begin_ns, end_ns;
};

/* Another tracer's may lack its receive: then `posted` and `recv` hold only the rank, with a thread
 * and region of TRACE_NONE. */
struct message {
    struct call_view send;   /* the call that posted it; it leaves at send.begin_ns */
    struct call_view posted; /* the call that posted the receive */
    struct call_view recv;   /* the call that completed the receive */
    int64_t arrival_ns;      /* recv.end_ns, but never before it left */
    uint32_t communicator, tag;
    uint64_t bytes;
    int64_t order; /* grows with each send of its rank */
};

/* Each worker visits the messages to its own ranks, whatever the selection, by receiver and then by
 * sender. */
void analysis_each_own_message(const struct analysis *analysis,
                               void (*visit)(void *context, const struct message *message),
                               void *context);

/* Visits the paired messages that touch the selection, by the thread and time of their arrival. */
void analysis_each_message(const struct analysis *analysis,
                           void (*visit)(void *context, const struct message *message),
                           void *context);

/* `span` stops the replay if it returns false; `transfers` are the span's own records that have
 * bytes. `sample` may be NULL; it is also told when the sample's time began, after the last call.
 */
struct replay_visitor {
    bool (*span)(void *context, uint32_t thread, const struct span *span, int64_t transfers);
    void (*sample)(void *context, uint32_t thread, const struct sample *sample, int64_t begin_ns);
    void *context;
};

/* Visits the events that touch the selection, thread by thread, as read_events would. */
void analysis_replay(const struct analysis *analysis, const struct replay_visitor *visitor);

enum wait_kind {
    WAIT_NONE,
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_BARRIER,
    WAIT_ALL_TO_ALL,
    WAIT_LATE_ROOT,
    WAIT_EARLY_ROOT,
    WAIT_SCAN,
    WAIT_ONE_SIDED,
    WAIT_FILE,
    WAIT_FINALIZE,
    WAIT_UNCLASSIFIED, /* a partner is unknown, so this time may or may not be waiting */
    WAIT_KIND_COUNT,
};

struct wait_name {
    const char *key, *label; /* "late_sender", "late sender" */
};

extern const struct wait_name wait_names[WAIT_KIND_COUNT];

/* It lasts from call.begin_ns to end_ns. A call has at most one. */
struct wait {
    enum wait_kind kind;
    int64_t end_ns;
    struct call_view call;
    struct call_view cause; /* the call that came late; the call itself if unclassified */
};

/* What counts of a thread in the split of time, within the selection. */
struct thread_part {
    int64_t from_ns, to_ns; /* between start-up and the end of the job */
    int64_t waits_from_ns;  /* earlier waiting is start-up */
    bool listens;
};

struct thread_part analysis_thread_part(const struct analysis *analysis, uint32_t thread);

/* Visits the calls that touch the selection, uncut, by thread and time: those that have a wait, an
 * unknown partner or one of these traits. With an unknown partner the rest is unclassified. */
void analysis_each_call(const struct analysis *analysis, unsigned traits,
                        void (*visit)(void *context, const struct wait *wait, bool partner_unknown),
                        void *context);

struct path_segment {
    uint32_t thread;
    int64_t begin_ns, end_ns;
};

/* Visits the critical path from its end back to its start. */
void analysis_each_path_segment(const struct analysis *analysis,
                                void (*visit)(void *context, const struct path_segment *segment),
                                void *context);
