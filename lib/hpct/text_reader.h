/* Reads one mpi_profile text file: HPCT's, that of IBM's mpitrace, or ours. */
#pragma once

#include "base/names.h"
#include "profile/totals.h"

#define TEXT_UNKNOWN UINT32_MAX

/* A line of the table of all tasks, which only rank 0's file has. */
struct text_task {
    uint32_t rank;
    uint32_t host;               /* an index into the hosts, or TEXT_UNKNOWN */
    uint64_t mpi_ns, elapsed_ns; /* the second is 0 if the table lacks it */
};

/* What the files of one job share. */
struct text_names {
    struct names functions, hosts;
};

struct text_profile {
    struct profile_rank rank; /* its number may be TEXT_UNKNOWN; rows have site 0 and region 0 */
    uint32_t rank_count;      /* or TEXT_UNKNOWN */
    bool omits_io_time;       /* from rank.mpi_ns */
    ARRAY(struct text_task) tasks;
    bool states_notable[NOTABLE_RANKS];
    struct text_task notable[NOTABLE_RANKS];
};

/* Parses a text of `size` bytes and a NUL, which it overwrites. Reasons begin with `name`.
 * The caller frees the profile, also after a failure. */
bool text_profile_parse(char *text, size_t size, const char *name, struct text_names *names,
                        struct text_profile *profile, struct error *error);
void text_profile_free(struct text_profile *profile);
