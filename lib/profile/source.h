/* Where a run's figures come from, as a profile whose ranks can be read one by one. */
#pragma once

#include "base/notes.h"
#include "base/rank_list.h"
#include "profile/totals.h"

/* How many ranges of ranks a report on a profile spells out. */
enum { NAMED_RANGES = 6 };

/* The profile file, or another kind of file that can stand in for it. */
struct source_format {
    const char *name;
    bool has_sites, has_bytes;
    bool is_complete;    /* it has MPI_Init and MPI_Finalize, and the counts of what was traced */
    int64_t rounding_ns; /* of a rank's times */
    /* The rank holds until the next read; NULL with the reason in *error. */
    const struct profile_rank *(*read_rank)(void *state, uint32_t rank, struct error *error);
    void (*release)(void *state);
};

/* Whoever opens a source closes it, also after a failure. */
struct profile_source {
    const struct source_format *format;
    void *state;
    char *path;
    const struct profile_job *job;
    bool rank_count_is_known; /* else it is only the least that the files allow */
    rank_list ranks;          /* that can be read */
    rank_list with_calls;     /* those of them for which more than the times is known */
    const struct profile_rank *notable[NOTABLE_RANKS]; /* NULL unless the files name them */
    struct notes coverage;                             /* on the ranks that the files lack */
    struct notes notes;                                /* on anything else */
};

/* By its contents or, since it may be damaged, by its name. */
bool is_profile_file(const char *path);
bool profile_source_open(struct profile_source *source, const char *path, struct error *error);
void source_close(struct profile_source *source);
