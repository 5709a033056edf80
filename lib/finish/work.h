/* What the phases of finishing hand on to each other. finish.c lists the phases. */
#ifndef MPITRACE_FINISH_WORK_H
#define MPITRACE_FINISH_WORK_H

#include "finish/catalog.h"
#include "finish/finish.h"
#include "finish/id_set.h"
#include "finish/ranges.h"
#include "finish/sorter.h"
#include "journal/read/reader.h"

#define DRAFT_FOLDER "draft"
#define NO_REFERENCE UINT32_MAX

/* Each round ends with these, joined over all ranks. */
enum job_flags {
    JOB_BROKEN = 1,        /* no further phase can run */
    JOB_NO_ARCHIVE = 2,    /* the profile may still be written */
    JOB_STARTED = 4,       /* some rank opened a bracket */
    JOB_LARGE_FILES = 8,   /* some location may have megabytes of events */
    JOB_KEEP_JOURNAL = 16, /* a later recover may find more */
    JOB_NO_PROFILE = 32,
    JOB_LARGE_DEFINITIONS = 64,
    JOB_JOURNAL_UNSAVED = 128, /* the journal that is kept lacks what only a process knew */
    JOB_FOLDER_REMADE = 256
};

/* What the ranks in one process share. */
struct job_work {
    const struct finishing *finishing;
    uint32_t size, flags, own_flags;
    uint32_t stride; /* of the tree's current level */
    char *journal_folder, *draft_folder;
    struct scratch scratch;
    struct rank_work *ranks;
    struct root_work *root; /* NULL unless rank 0 is in this process */
};

/* A function, site, region or marker: how it is used, and its numbers for the whole job. */
struct usage {
    uint8_t uses; /* enum use */
    uint32_t entry, in_profile, in_archive;
};

enum use { USE_TRACE = 1, USE_PROFILE = 2, USE_PROVISIONAL = 4 };

struct comm_usage {
    struct ranges collectives; /* this rank's, and later those that all members have */
    uint32_t entry;
    uint32_t comm, of_its_kind; /* as Comm, and as RmaWin, IoHandle or Group */
};

/* Of the messages to or from one peer. */
struct digest {
    uint64_t sum, traced;
    bool irregular, agreed;
    bool with_sizes; /* the receiver must learn some from the sender */
};

/* From ticks to the archive's nanoseconds. */
struct timeline {
    uint64_t origin_ticks;
    double origin_ns, ns_per_tick;
    uint64_t job_end_ns; /* the last moment that any rank is known to have run */
};

struct location_report {
    uint32_t rank, thread;
    uint64_t events, begin_ns, end_ns, dropped_calls, dropped_until_ns;
};

struct rank_work {
    struct job_work *job;
    uint32_t rank;
    struct error error; /* why a step failed, which costs the job its archive */
    bool present;       /* its journal can be read */
    bool traced;        /* and goes into the archive */
    bool can_write;
    bool has_gap;    /* calls were dropped or lost, so a digest proves nothing */
    bool lost_calls; /* and left no count behind */

    struct tallies tallies;
    struct map usages;  /* from a usage_key */
    struct map comms;   /* from an id to a struct comm_usage */
    struct map digests; /* from 2 * peer + direction */
    struct id_set lone; /* requests that have only one half in the trace */
    struct id_set unsettled, unpaired, ambiguous;
    struct sorter own_ends, peers_ends;
    struct map learned_sizes; /* from the id of a receive of UNKNOWN_BYTES */
    bool has_events;
    uint64_t first_ticks,
        last_ticks; /* of the trace; the last that the rank is known to have run */

    struct catalog catalog;
    uint32_t node_entry;
    struct timeline timeline;
    ARRAY(struct location_report) locations;
    struct profile_rank figures; /* without rows */
    struct gate_state gate;
    uint64_t clock_identity;
    char *ring_folder; /* NULL unless it has one of its own */
};

static inline uint64_t usage_key(enum entry_kind kind, uint64_t number)
{
    return (uint64_t)kind << 56 | number;
}

static inline uint64_t timeline_ns(const struct timeline *timeline, uint64_t ticks)
{
    double ns = timeline->origin_ns +
                (double)ticks_between(timeline->origin_ticks, ticks) * timeline->ns_per_tick;
    return ns > 0 && ns < 0x1p62 ? (uint64_t)(int64_t)ns : 0;
}

/* Opened for one step at a time, so that one process can serve thousands of ranks. The caller
 * closes it. NULL if the rank has none, or after a failure. */
struct journal *rank_journal(struct rank_work *rank);
void rank_send(struct rank_work *rank, uint32_t to, struct buffer message);
void rank_start(struct rank_work *rank, struct job_work *job, uint32_t number);
void rank_free(struct rank_work *rank);

/* The phases' steps and receivers, by file. */
void survey(struct rank_work *rank);

void describe(struct rank_work *rank, struct journal *journal);
void describe_note(struct rank_work *rank, struct note note);
void take_answers(struct rank_work *rank);

void send_digests(struct rank_work *rank);
void receive_digests(struct rank_work *rank, uint32_t from, struct cursor *message);
void send_runs(struct rank_work *rank);
void receive_runs(struct rank_work *rank, uint32_t from, struct cursor *message);
void pair_messages(struct rank_work *rank);

void write_events(struct rank_work *rank);
void write_empty_location(struct job_work *job, uint32_t rank, struct error *error);

void send_locations(struct rank_work *rank);
void receive_locations(struct rank_work *rank, uint32_t from, struct cursor *message);
void send_profile(struct rank_work *rank);
void receive_profile(struct rank_work *rank, uint32_t from, struct cursor *message);

#endif
