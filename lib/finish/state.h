/* What the phases of finishing hand on to each other. Each pointer below belongs to the folder that
 * is named beside it: only that folder changes what it points to, and its header says what later
 * phases may read. A pointer is NULL until its phase has begun. */
#pragma once

#include "base/notes.h"
#include "exchange/rounds.h"
#include "finish/finish.h"
#include "finish/pairing/sorter.h"
#include "journal/read/reader.h"

/* The flags of struct rounds, beside ROUNDS_BROKEN. */
enum job_flags {
    JOB_NO_ARCHIVE = 2,    /* the profile may still be written */
    JOB_STARTED = 4,       /* some rank opened a bracket */
    JOB_LARGE_FILES = 8,   /* some location may have megabytes of events */
    JOB_KEEP_JOURNAL = 16, /* a later recover may find more */
    JOB_NO_PROFILE = 32,
    JOB_LARGE_DEFINITIONS = 64,
    JOB_JOURNAL_UNSAVED = 128, /* the journal that is kept lacks what only a process knew */
    JOB_FOLDER_REMADE = 256,
    JOB_HAS_THREADS = 512,       /* some rank has several in the archive */
    JOB_CONFUSED_BRIDGES = 1024, /* some rank has ORDER_CONFUSED_BRIDGES */
    JOB_SLOW_STEPS = 2048,       /* the archive keeps only those */
    JOB_JOURNAL_FROZEN = 4096,   /* the draft has a copy, which is read instead */
    JOB_FIRST_CAUSE = 1 << 16    /* from here on they are why messages have no arrows; pairing/ */
};

/* What the ranks in one process share. */
struct finishing_job {
    const struct finishing *finishing;
    struct rounds rounds;
    uint32_t size;
    char *journal_folder, *draft_folder;
    struct scratch scratch;
    struct finishing_rank *ranks;
    struct buffer reports; /* reports.c */

    /* Only where rank 0 is. */
    struct notes notes;                /* for the profile and the user; any phase may add one */
    struct step_ballot *ballot;        /* survey/ */
    const struct numbering *numbering; /* names/ */
    struct location_table *locations;  /* otf2/ */
    struct publication *publication;   /* publishing/ */
};

struct finishing_rank {
    struct finishing_job *job;
    uint32_t rank;
    struct error error;                 /* why a step failed, which costs the job its archive */
    rank_list kept_steps;               /* survey/: with JOB_SLOW_STEPS */
    const struct survey *survey;        /* survey/ */
    struct catalog *catalog;            /* names/ */
    struct references *references;      /* names/ */
    struct pairing *pairing;            /* pairing/ */
    const struct profile_rank *written; /* otf2/: just threads, traced calls, messages and usage */
};

static inline bool has_rank_zero(const struct finishing_job *job)
{
    return job->rounds.exchange->first_rank == 0;
}

/* Opened for one step at a time, so that one process can serve thousands of ranks. The caller
 * closes it. NULL after a failure. */
struct journal *rank_journal(struct finishing_rank *rank);
void rank_send(struct finishing_rank *rank, uint32_t to, struct buffer message);
