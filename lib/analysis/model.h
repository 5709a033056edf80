/* What a worker holds of the analysis: the calls of its own block of ranks, in lists. Of other
 * ranks it knows a few facts for each thread, and what it is sent.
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
#include "lists/sorted.h"
#include "trace/reader.h"

/* A thread, and in the lower bits an index among its calls. It is also an address: a record whose
 * key begins with one is mailed to the worker that has the thread. */
typedef int64_t call_id;

enum { CALL_INDEX_BITS = 40, MAX_THREADS = 1 << (62 - CALL_INDEX_BITS), NO_CALL = -1 };

static inline call_id first_call(uint32_t thread)
{
    return (call_id)((uint64_t)thread << CALL_INDEX_BITS);
}

static inline uint32_t thread_of(call_id call)
{
    return call >> CALL_INDEX_BITS;
}

/* What other ranks are told of a call. */
struct call_ref {
    call_id id;
    int64_t begin_ns, end_ns;
    struct call_site at;
};

enum { SCOPED_SITE_BITS = 25, GAP_SCOPED_SITE = 0, EDGE_SITE = 0, OUTERMOST_SCOPE = 0 };

/* An MPI call, or a gap. A thread's calls never overlap: one that a callback interrupts with calls
 * of its own is cut into pieces. */
struct traced_call {
    int64_t begin_ns, end_ns;
    uint32_t scoped_site : SCOPED_SITE_BITS;
    uint32_t wait_kind : 4;
    uint32_t partner_unknown : 1;
    uint32_t is_resumed : 1; /* a later piece, so the call began before begin_ns */
    /* The rest is 0 without a wait. Lengths pack better than moments would. */
    uint32_t cause_site;
    call_id cause;
    int64_t cause_after_ns, cause_length_ns;
    int64_t waited_ns;
    int64_t prolonged_ns; /* the last part of that, if the cause was descheduled inside its call */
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

struct analysed_thread {
    uint64_t call_count;
    uint64_t first_index;       /* in its worker's list */
    struct moment_list moments; /* only its worker can read them */
    int64_t late_shift_ns;      /* added to its clock after its ends were mailed */
    int64_t awaits_threads_ns;  /* as far as it is selected */
    bool listens; /* it only awaits messages, while another thread of its rank works */
};

/* The calls may be NO_CALL. Of MPI_Finalize it is the last piece. */
struct rank_edges {
    call_id init, finalize;
    int64_t started_ns; /* when MPI_Init returned, or INT64_MIN */
};

struct analysis {
    struct trace *trace;
    struct analysis_options options;
    struct caveats caveats;
    struct index_range own_ranks, own_threads;
    call_id *addresses; /* by worker: where its range ends */

    /* The same on all workers, once the ranks are loaded. */
    ARRAY(struct call_site) call_sites;
    struct memo call_site_numbers;
    struct analysed_thread *threads;
    struct rank_edges *edges; /* by rank */
    uint32_t *functions; /* by site: a number for the function that names it, or 0 if unknown */
    /* When the last rank left MPI_Init and entered MPI_Finalize; the ends of time if unknown. */
    int64_t all_started_ns, all_finished_ns;

    /* Of this worker's ranks. */
    ARRAY(struct scoped_site) scoped_sites;
    ARRAY(struct region_scope) scopes;
    struct list *calls, *moments;
    struct sorted_list *sends, *receives; /* of the messages to them */
    struct sorted_list *events;           /* for analysis_replay */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `thread` is being declared */
#define EACH_OWN_THREAD(thread, analysis)                                                          \
    for (uint32_t thread = (analysis)->own_threads.first; thread < (analysis)->own_threads.end;    \
         thread++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ANALYSIS_MAIL(analysis, type, key_words) MAIL_OF(type, key_words, (analysis)->addresses)

static inline uint32_t rank_of_call(const struct analysis *analysis, call_id call)
{
    return analysis->trace->threads.items[thread_of(call)].rank;
}

static inline unsigned traits_at(const struct analysis *analysis, struct call_site at)
{
    return analysis->trace->regions.items[at.region].traits;
}

/* One past a thread's last call. */
static inline call_id end_call(const struct analysis *analysis, uint32_t thread)
{
    return first_call(thread) + (call_id)analysis->threads[thread].call_count;
}

/* From here to `call_after`, calls and threads are this worker's own. */

static inline uint64_t index_of_call(const struct analysis *analysis, call_id call)
{
    return analysis->threads[thread_of(call)].first_index + (call - first_call(thread_of(call)));
}

/* These two addresses hold as long as those of list_at. */
static inline const struct traced_call *call_at(const struct analysis *analysis, call_id call)
{
    return list_at(analysis->calls, index_of_call(analysis, call));
}

static inline struct traced_call *change_call(struct analysis *analysis, call_id call)
{
    return list_change(analysis->calls, index_of_call(analysis, call));
}

static inline const struct scoped_site *scoped_site_of(const struct analysis *analysis,
                                                       const struct traced_call *call)
{
    return &analysis->scoped_sites.items[call->scoped_site];
}

static inline uint32_t call_site_of(const struct analysis *analysis, call_id call)
{
    return scoped_site_of(analysis, call_at(analysis, call))->call_site;
}

static inline bool has_trait(const struct analysis *analysis, const struct traced_call *call,
                             unsigned any_of)
{
    return scoped_site_of(analysis, call)->traits & any_of;
}

/* Its own beginning if it did not wait. */
static inline int64_t wait_end_ns(const struct traced_call *call)
{
    return call->begin_ns + call->waited_ns;
}

static inline void mark_partner_unknown(struct analysis *analysis, call_id call)
{
    if (call != NO_CALL && !has_trait(analysis, call_at(analysis, call), TRAIT_IMMEDIATE))
        change_call(analysis, call)->partner_unknown = true;
}

/* Makes a call wait until the start of its cause, or until its own end. WAIT_NONE takes no cause.
 */
void set_wait(struct analysis *analysis, call_id call, enum wait_kind kind,
              const struct call_ref *cause);
struct call_ref ref_of(const struct analysis *analysis, call_id call);
struct wait wait_of(const struct analysis *analysis, call_id call);

/* Call sites by index. `to` is TRACE_NONE for the time inside `from`. */
struct stretch_key {
    uint32_t from, to;
};

/* The first of a thread's calls that begins after a time, or one past its last. */
call_id call_after(const struct analysis *analysis, uint32_t thread, int64_t ns);

static inline void add_saturating(int64_t *sum_ns, int64_t ns)
{
    *sum_ns = *sum_ns + ns < TIME_LIMIT_NS ? *sum_ns + ns : TIME_LIMIT_NS;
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
struct call_view view_of(const struct analysis *analysis, const struct call_ref *call);
/* The selection, without a rank's start-up and without what follows the job's end. */
struct selection selected_run(const struct analysis *analysis, uint32_t rank);
/* Shows the progress of a pass over this worker's calls, now and then. */
void show_pass(const struct analysis *analysis, const char *activity, call_id call);

/* All workers call these. */
void share_thread_facts(struct analysis *analysis);
void find_edges(struct analysis *analysis);
void find_listeners(struct analysis *analysis);
void find_functions(struct analysis *analysis);
void find_thread_waits(struct analysis *analysis);
