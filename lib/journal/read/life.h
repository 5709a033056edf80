/* Whether a rank is alive or dead: the one rule for status and recover. It needs no lock.
 *
 * A node's keeper renews a heartbeat every second for each rank that has not ended, also in
 * MPI_Finalize, and records the end of each. On the rank's own node the processes are asked too. */
#pragma once

#include "base/clock.h"

/* A heartbeat that is older than this is watched for a moment, since the nodes' clocks may
 * disagree. If it stands still, it no longer shows life. */
enum { SILENCE_SECONDS = 5 };

enum liveness {
    RANK_DEAD,   /* for certain, or it has let go of its journal, or it never had one */
    RANK_SILENT, /* its keeper is gone or cut off from the run folder, and saw no end */
    RANK_ALIVE   /* or it has just died, and its keeper is still saving it */
};

enum { NO_EXIT_CODE = -1 };

struct rank_life {
    enum liveness liveness;
    bool stopped;  /* alive, but suspended */
    bool end_seen; /* by the keeper, which then saved all that the rank left */

    /* The end if that was seen, and else the last sign of life. All 0 if there is neither.
     * The keeper sees an end as soon as it gets a processor. */
    struct anchor seen; /* the rank's ticks, beside its monotonic clock */
    int64_t seen_wall_ns;

    int signal;    /* that ended it; 0 if none did, or if that is not known */
    int exit_code; /* or NO_EXIT_CODE */
    /* When the keeper itself got SIGTERM or SIGINT, as when a job is cancelled; else 0. */
    int64_t cancelled_wall_ns;
};

/* `folder` is the journal folder. It reads little, and works for a damaged journal too. */
struct rank_life journal_life(const char *folder, uint32_t rank);

/* Waits until no keeper is still saving. That takes a moment after a job's end, two heartbeats if
 * the job runs on, and SILENCE_SECONDS if keepers were killed with it. */
void journal_await_keepers(const char *folder);
