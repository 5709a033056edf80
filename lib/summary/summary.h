/* Some or all ranks of a run, added up. Memory grows with ranks plus sites. */
#pragma once

#include "base/names.h"
#include "groups/groups.h"
#include "profile/source.h"
#include "profile/totals.h"
#include "summary/files.h"

struct summary_rank {
    struct profile_rank figures; /* without rows, peers and files */
    bool has_calls;
    uint64_t calls, bytes;
    uint64_t startup_ns; /* in MPI_Init */
    /* Without start-up: the time in MPI, and the recorded time of the threads that call MPI. */
    uint64_t run_mpi_ns, run_ns;
};

/* What a rank may have that makes the figures incomplete or hard to read. */
enum rank_gap {
    NO_DATA,
    EARLY_END,
    UNFINISHED_CALLS,
    SEVERAL_THREADS,
    DROPPED_CALLS,
    OUTSIDE_MESSAGES,
    AMBIGUOUS_MESSAGES,
    RANK_GAPS
};

struct summary {
    const struct profile_source *source;
    const struct profile_job *job;
    ARRAY(struct summary_rank) ranks; /* in order */
    struct summary_rank sum;          /* of their counters */
    uint64_t longest_elapsed_ns;
    uint64_t timed_mpi_ns;      /* run_mpi_ns of the ranks whose elapsed time is known */
    uint64_t calls_ns;          /* of all rows of calls but start-up */
    bool has_uncounted_threads; /* which may visit regions, but are no part of run_ns */
    ARRAY(bool) is_startup;     /* by function */
    struct call_groups groups;
    struct totals functions, sizes, regions, region_calls;
    struct totals sites, paths; /* by group, and by whole path */
    struct map shares;          /* from a key of `sites` to its path_shares, the longest first */
    struct map peers;           /* of struct profile_peer, by rank */
    struct file_totals files;
    struct names hosts;
    rank_list ranks_with[RANK_GAPS];
};

/* Reads those of the source's ranks that are listed. The source must outlive the summary, which the
 * caller frees, also after a failure. */
bool summary_make(struct summary *summary, const struct profile_source *source,
                  const rank_list *ranks, const struct grouping *grouping, struct error *error);
void summary_free(struct summary *summary);

/* The paths of one of `sites`. There is at least one. */
const path_shares *paths_of(const struct summary *summary, const struct total *site);
bool has_indirect_calls(const struct summary *summary);

/* MPI_Init and MPI_Finalize measure the launcher more than the program. */
bool starts_or_ends_mpi(const char *function);
