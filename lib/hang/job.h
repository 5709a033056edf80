/* Where each thread of a job is, whom it waits for, and whether that can ever end. */
#ifndef MPITRACE_HANG_JOB_H
#define MPITRACE_HANG_JOB_H

#include "base/names.h"
#include "base/rank_list.h"
#include "journal/read/reader.h"
#include "sites/resolver.h"

#define NO_INDEX UINT32_MAX

/* How a function waits for its intents. */
enum manner {
    BLOCKS,
    BLOCKS_UNTIL_RECEIVED, /* MPI_Ssend */
    POSTS,                 /* it returns at once */
    POLLS,
    CONSTRUCTS, /* it blocks, and may make a communicator, window or file */
    CANCELS,
    FINALIZES
};

enum manner manner_of(const struct function_definition *function);

enum activity {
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
enum standing {
    UNKNOWN,
    UNSERVED,
    SERVED,
    MET /* unknown too, but the peer waits for the other end of such a message */
};

/* A set of ranks that threads wait for, kept once however many they are. */
struct party {
    rank_list ranks, living;
    bool counted; /* all their messages are */
    bool left_in_doubt;
    bool any;            /* one of them is enough */
    int64_t settled_ns;  /* when the last of them entered its call */
    uint64_t size, free; /* how many they are, and how many of them can go on */
    ARRAY(uint32_t) waiters;
};

/* One thing that a call waits for. */
struct intent {
    enum slot_kind kind;
    uint64_t id;
    uint32_t comm; /* index in the job's, or NO_INDEX */
    int32_t peer, tag;
    enum standing standing;
    uint64_t later_sends; /* of a send: how many followed it on its channel */
    /* Of a collective, as parties or NO_INDEX: the members that have not arrived, those of which
     * that is unknown, and those that made another call in its place. */
    uint32_t absent, unknown, mismatched;
};

struct wait {
    uint32_t party;
    bool certain;   /* the party has not done its part */
    bool necessary; /* no MPI can return without that; a send may be buffered, for one */
    bool fatal;     /* it is why the thread is stuck */
};

/* Times are nanoseconds since 1970, on the job's common clock. */
struct thread {
    uint64_t number, head;
    uint32_t ring;
    enum activity activity;
    bool from_copy;
    const char *function; /* the call; while COMPUTING, the last one or NULL */
    enum function_role role;
    enum manner manner;
    uint32_t site; /* index in the job's, or NO_INDEX */
    int64_t since_ns, seen_ns;
    uint64_t polls, unlisted_intents;
    ARRAY(struct intent) intents;

    bool stalled; /* it has been in this state for long enough */
    ARRAY(struct wait) waits;
    bool transferring; /* some of it is served, and may just take long */
    bool in_company;   /* in a collective with others, which may be at work on it */
    bool open_ended;   /* some of it depends on more than the job's ranks */
};

/* From can go on to never can. */
enum fate { FREE, POSSIBLY_STUCK, STUCK };

struct rank {
    ARRAY(struct thread) threads; /* at least one */
    const char *host;
    uint32_t pid;
    bool has_journal, alive, threaded, standalone, finalized;
    bool died;    /* for certain, and while others run */
    bool stopped; /* by a signal or a debugger */
    bool moved;   /* on, while it was being read */
    uint64_t spool_bytes;
    const char *uncounted; /* why its messages cannot be counted, or NULL */
    bool left_in_doubt;    /* it is at one end of a message whose standing is unknown */
    struct ledger *ledger; /* NULL unless its journal was read through */
    enum fate fate;
};

struct comm {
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

struct status_options {
    int64_t stall_ns;
    uint64_t max_read_bytes;
};

struct job {
    struct status_options options;
    char *journal_folder;
    const char *program;
    uint32_t size;
    bool running;
    int64_t now_ns; /* of a dead job, its last sign of life */
    struct rank *ranks;
    struct names texts;
    struct notes notes;
    struct map comm_indexes; /* from a name */
    ARRAY(struct comm) comms;
    struct resolver resolver;
    struct frame *sites; /* one for each of the resolver's */
    ARRAY(struct party) parties;
    struct map balances; /* see ledger.h */
    struct cycles deadlocks, possible_deadlocks;
};

/* Takes all the steps below, and changes no file. The caller always calls job_free. */
bool job_examine(struct job *job, const char *journal_folder, struct status_options options,
                 struct error *error);
void job_free(struct job *job);

bool take_snapshot(struct job *job, struct error *error);
bool read_ledgers(struct job *job, struct error *error);
void find_waits(struct job *job);
/* Of an intent that has a channel. */
enum standing standing_of(const struct job *job, uint32_t rank, const struct intent *intent,
                          bool senders_are_counted);
/* A collective's root as a world rank, or -1. */
int32_t root_of(const struct job *job, const struct intent *intent);
void find_deadlocks(struct job *job);
/* Among the ranks with that fate or a worse one. Leaves out cycles with a rank of `known`. */
struct cycles find_cycles(const struct job *job, enum fate fate, const rank_list *known);
/* Notes what cannot be seen or known. */
void add_caveats(struct job *job);

/* The text lives as long as the job. */
const char *job_keep(struct job *job, const char *text);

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

static inline bool never_serves(const struct rank *rank)
{
    return rank->died || rank->finalized;
}

/* A busy job's calls are over before its journals could be read. */
static inline bool is_examined(const struct job *job, const struct thread *thread)
{
    return thread->intents.count && thread->manner != POSTS && (thread->stalled || !job->running);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `rank` is being declared */
#define EACH_RANK_IN(rank, list)                                                                   \
    ARRAY_EACH (range, list)                                                                       \
        for (uint32_t rank = range->first; rank <= range->last; rank++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
