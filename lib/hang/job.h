/* Where each thread of a job is, whom it waits for, and whether that can ever end. */
#pragma once

#include "base/names.h"
#include "base/rank_list.h"
#include "calls/traits.h"
#include "groups/groups.h"
#include "journal/read/reader.h"
#include "sites/resolver.h"

#define NO_INDEX UINT32_MAX
#define USUAL_STALL_NS NS_PER_SECOND

/* How many ranges of ranks a sentence spells out. */
enum { NAMED_RANGES = 4 };

enum thread_activity {
    IN_CALL,
    POLLING,
    COMPUTING, /* in its bracket, between two calls */
    OUTSIDE_BRACKET,
    UNSEEN,
    FINALIZING,
    STARTING,
    NO_JOURNAL
};

/* Whether the other side has done its part. */
enum match_state {
    UNKNOWN,
    UNSERVED,
    SERVED,
    MET /* unknown too, but the peer waits for the other end of such a message */
};

/* A set of ranks that threads wait for, kept once however many they are. */
struct awaited_set {
    rank_list ranks, living;
    bool counted; /* all their messages are */
    bool has_unknown_match;
    bool any;            /* one of them is enough */
    int64_t settled_ns;  /* when the last of them entered its call */
    uint64_t size, free; /* how many they are, and how many of them can go on */
    ARRAY(uint32_t) waiters;
};

/* One thing that a call waits for: a message, a collective, a transfer or a one-sided access. */
struct intent {
    enum slot_kind kind;
    uint64_t id;
    uint32_t comm; /* index in the job's, or NO_INDEX */
    int32_t peer, tag;
    int64_t bytes; /* of a message, or of a receive's buffer; negative if unknown */
    enum match_state match;
    uint64_t later_sends; /* of a send: how many followed it on its channel */
    /* Of a collective, as awaited sets or NO_INDEX: the members that have not arrived, those of
     * which that is unknown, and those that made another call instead. */
    uint32_t absent, unknown, mismatched;
};

/* An edge from a thread to the ranks that could end one of its intents. */
struct thread_wait {
    uint32_t set;   /* index in awaited_sets */
    bool certain;   /* the set has not done its part */
    bool necessary; /* no MPI can return without that; a send may be buffered, for one */
    bool fatal;     /* it is why the thread is stuck */
};

struct bad_argument {
    bool found;
    enum argument argument;
    int64_t value;
    uint64_t limit; /* see bad_argument_slot */
};

struct sent_message {
    uint32_t from;
    int32_t tag;
    uint32_t site;  /* or NO_INDEX */
    int64_t bytes;  /* negative if unknown */
    int64_t ns;     /* 0 if unknown */
    uint64_t order; /* grows with each send of its rank */
};

/* A message that was too large for the receive that it met. */
struct overflow {
    bool happened;
    int64_t buffer_bytes;
    struct sent_message message;
};

/* Times are nanoseconds since 1970, on the job's common clock. */
struct thread_status {
    uint64_t number, head;
    uint32_t ring;
    enum thread_activity activity;
    bool from_copy;
    const char *function; /* the call; while COMPUTING, the last one or NULL */
    enum function_role role;
    unsigned traits; /* enum trait */
    uint32_t site;   /* index in the job's, or NO_INDEX */
    int64_t since_ns, seen_ns;
    uint64_t polls, unlisted_intents;
    ARRAY(struct intent) intents; /* none if it has a bad argument */
    struct bad_argument bad_argument;
    struct overflow overflow;
    /* If it has long been outside MPI: its latest samples, as sites of the job. */
    ARRAY(uint32_t) sampled_sites;
    bool sleeps;

    bool stalled; /* it has been in this state for long enough */
    ARRAY(struct thread_wait) waits;
    bool transferring; /* some of it is served, and may just take long */
    bool in_company;   /* in a collective with others, which may be at work on it */
    bool open_ended;   /* some of it depends on more than the job's ranks */
};

/* Whether a rank can ever go on, from best to worst. */
enum blockage { FREE, POSSIBLY_STUCK, STUCK };

/* What status could not see of a rank. */
enum blind_spot {
    NO_BLIND_SPOT,
    RING_IS_COPY,
    RING_IS_UNSEEN,
    /* With these, its messages cannot be counted. */
    JOURNAL_TOO_LARGE,
    NEWEST_CALLS_UNSEEN,
    COUNTS_FORGOTTEN,
    COUNTS_OUTSIDE_TRACE,
    BLIND_SPOTS
};

/* As the keeper of its node saw it. What that did not see is 0. */
struct rank_end {
    int64_t ns;
    int signal, exit_code;
    bool has_exit_code;
};

struct rank_status {
    ARRAY(struct thread_status) threads; /* at least one */
    const char *host;
    uint32_t pid;
    bool has_journal, alive, threaded, standalone, finalized;
    bool died;    /* for certain, and while others run */
    bool stopped; /* by a signal or a debugger */
    bool moved;   /* on, while it was being read */
    bool silent;  /* nothing tells whether it is still alive */
    uint64_t clock_identity;
    struct timescale scale; /* the same for all ranks with that clock */
    int64_t clock_doubt_ns; /* how far it may have come from the common time */
    int64_t last_life_ns;
    struct rank_end end;
    enum departure_kind departure;
    int32_t abort_code;
    int64_t departure_ns;
    uint64_t spool_bytes;
    enum blind_spot count_gap;    /* why its messages cannot be counted, if so */
    bool has_unknown_match;       /* it is at one end of a message whose match is unknown */
    struct rank_traffic *traffic; /* NULL unless its journal was read through */
    enum blockage blockage;
};

struct job_comm {
    uint64_t name;
    const char *label;
    enum comm_kind kind;
    struct members local, remote;
};

struct cycle {
    rank_list ranks;        /* all that wait for each other */
    ARRAY(uint32_t) circle; /* a shortest way round from the lowest of them */
};

struct cycles {
    ARRAY(struct cycle) list;
    rank_list ranks;
};

/* Why a possible deadlock is not proven. Of several reasons, the first counts. */
enum proof_gap { GAP_UNSEEN_THREAD, GAP_UNKNOWN_MESSAGES, GAP_BRIEF_CALLS, GAP_LONG_TRANSFER };

struct hang_verdict {
    enum proof_gap proof_gap;
    rank_list died, stuck, stuck_outside_cycles;
    rank_list hidden;    /* their calls cannot be seen */
    rank_list uncounted; /* their messages cannot be counted, and it matters */
    rank_list laggards;  /* stalled threads wait for them, and they do not themselves wait */
    bool all_finalized, some_wait;
};

/* The members that made the same call. */
struct mismatch_side {
    rank_list ranks;
    int32_t operation, root;
    const char *function;
    ARRAY(uint32_t) sites; /* of each member */
    bool has_left;         /* some are not in that call now */
};

/* The members of a communicator disagree on its collective of that number. */
struct mismatch {
    uint32_t comm;
    uint64_t number;
    ARRAY(struct mismatch_side) sides; /* two or more, the smallest first */
};

/* It would end a receive that is stuck, but for its tag. */
struct stray_message {
    uint32_t rank;
    const struct thread_status *thread;
    const struct intent *receive;
    struct sent_message message;
    uint64_t count; /* of such messages */
};

enum ending_cause {
    NO_CAUSE, /* the job runs, or has reached MPI_Finalize */
    /* One rank ended it. */
    CAUSE_BAD_ARGUMENT,
    CAUSE_TRUNCATION,
    CAUSE_ABORT,
    CAUSE_FAULT, /* such as SIGSEGV */
    CAUSE_EXIT,  /* or all ranks did */
    CAUSE_FIRST_TO_END,
    /* It hung. */
    CAUSE_MISMATCH,
    CAUSE_WRONG_TAG,
    CAUSE_DEADLOCK,
    /* Nothing was seen to be wrong with it. */
    CAUSE_CANCELLED,
    CAUSE_KILLED,
    CAUSE_UNKNOWN
};

struct ending {
    enum ending_cause cause;
    uint32_t rank;                      /* the one that it tells of, or NO_INDEX */
    const struct thread_status *thread; /* of that rank, unless the cause is a mismatch */
    int64_t ns;
    const struct stray_message *stray;
    rank_list rivals; /* any of these may have come before that rank, so none is to blame */
};

struct status_options {
    int64_t stall_ns;
    uint64_t max_read_bytes;
    bool salvage; /* a rank whose journal is damaged counts as having none */
};

struct job_status {
    struct status_options options;
    char *journal_folder;
    const char *program;
    uint32_t size;
    bool running;
    bool silent;          /* it does not count as running, but no rank is known to have ended */
    bool suspended;       /* it counts as running, but all its living ranks are stopped */
    int64_t cancelled_ns; /* when a keeper was first told to end, as by a batch system; or 0 */
    int64_t now_ns;       /* of a dead job, its last sign of life */
    struct rank_status *ranks;
    struct names texts;
    struct notes notes;
    struct map comm_indexes; /* from a name */
    ARRAY(struct job_comm) comms;
    struct resolver resolver;
    uint32_t *sites;           /* for each of the resolver's keys, an index in its tree */
    struct call_groups groups; /* over that tree */
    ARRAY(struct awaited_set) awaited_sets;
    struct map balances; /* see traffic.h */
    struct cycles deadlocks, possible_deadlocks;
    ARRAY(struct mismatch) mismatches;
    ARRAY(struct stray_message) strays;
    struct ending ending;
    struct hang_verdict verdict;
};

/* Takes all the steps below, and changes no file. The caller always calls job_free. */
bool job_examine(struct job_status *job, const char *journal_folder, struct status_options options,
                 struct error *error);
void job_free(struct job_status *job);

bool take_snapshot(struct job_status *job, struct error *error);
/* For a site_describer. */
uint32_t job_add_key(void *resolver, struct cursor key);
void take_latest_samples(struct job_status *job, struct thread_status *thread,
                         const struct journal *journal, const struct timescale *scale);
bool read_traffic(struct job_status *job, struct error *error);
void find_waits(struct job_status *job);
/* Of an intent that has a channel. */
enum match_state match_state_of(const struct job_status *job, uint32_t rank,
                                const struct intent *intent, bool senders_are_counted);
/* A collective's root as a world rank, or -1. */
int32_t root_of(const struct job_status *job, const struct intent *intent);
void find_deadlocks(struct job_status *job);
/* Among the ranks that are at least that blocked. Leaves out cycles with a rank of `known`. */
struct cycles find_cycles(const struct job_status *job, enum blockage blockage,
                          const rank_list *known);
void find_mismatches(struct job_status *job);
void mismatch_free(struct mismatch *mismatch);
/* Finds the strays, and each thread's overflow. */
void find_unreceived(struct job_status *job);
void find_ending(struct job_status *job);
void find_verdict(struct job_status *job);
void note_blind_spots(struct job_status *job);
/* Adds the ranks that the thread waits for. */
void add_awaited(const struct job_status *job, uint32_t rank, const struct thread_status *thread,
                 rank_list *ranks);

/* NULL for NO_INDEX. */
static inline const struct frame *job_site(const struct job_status *job, uint32_t site)
{
    return site == NO_INDEX ? NULL : &job->resolver.tree.frames.items[job->sites[site]];
}

/* Equal for calls that have one site and one caller. */
static inline uint32_t job_group(const struct job_status *job, uint32_t site)
{
    return site == NO_INDEX ? NO_INDEX : group_of(&job->groups, job->sites[site]);
}

/* Returns the index of a call's site. */
uint32_t job_add_site(struct job_status *job, const struct definitions *definitions,
                      const struct slot *call);

/* NO_INDEX if no one rank is to blame. */
static inline uint32_t culprit_of(const struct ending *ending)
{
    return ending->rivals.count ? NO_INDEX : ending->rank;
}

static inline bool is_aborting(const struct thread_status *thread)
{
    return thread->activity == IN_CALL && thread->function &&
           !strcmp(thread->function, "MPI_Abort");
}

static inline bool is_send(enum slot_kind kind)
{
    return kind_is(kind, KIND_SEND);
}

static inline bool is_receive(enum slot_kind kind)
{
    return kind_is(kind, KIND_RECEIVE) || kind == SLOT_PROBED;
}

static inline bool is_collective(enum slot_kind kind)
{
    return kind_is(kind, KIND_COLLECTIVE);
}

static inline bool is_message(enum slot_kind kind)
{
    return is_send(kind) || is_receive(kind);
}

static inline bool never_serves(const struct rank_status *rank)
{
    return rank->died || rank->finalized;
}

/* Whether all of its messages so far are known. */
static inline bool is_counted(const struct rank_status *rank)
{
    return rank->traffic && !rank->count_gap;
}

/* A busy job's calls are over before its journals could be read. */
static inline bool is_examined(const struct job_status *job, const struct thread_status *thread)
{
    return thread->intents.count && !(thread->traits & TRAIT_POSTS) &&
           (thread->stalled || !job->running);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `rank` is being declared */
#define EACH_RANK_IN(rank, list)                                                                   \
    ARRAY_EACH (range, list)                                                                       \
        for (uint32_t rank = range->first; rank <= range->last; rank++)
/* NOLINTEND(bugprone-macro-parentheses) */
