/* Adds up the rows of many ranks, grouped by some of their fields. */
#pragma once

#include "base/map.h"
#include "base/units.h"
#include "profile/profile.h"

/* Rows are always grouped by kind, and those of regions and markers by their name. */
enum total_grouping { BY_FUNCTION = 1, BY_SITE = 2, BY_REGION = 4, BY_BIN = 8 };

/* Fields outside the grouping are 0. */
struct total_key {
    uint32_t kind, function, site, region, bin;
};

struct total {
    struct total_key key;
    uint64_t calls, bytes, ns, throttled_calls;
    struct extremes extremes;
    uint64_t unfinished_ns; /* the part of ns in calls that never returned, which `calls` lacks */
    uint32_t ranks;         /* that have such rows */
    uint32_t max_rank;      /* the first with the most time, which is max_ns */
    uint64_t max_ns;
    uint32_t last_rank;
    uint64_t last_rank_ns;
};

struct totals {
    unsigned grouping;
    struct map map;
};

#define TOTALS(fields)                                                                             \
    ((struct totals){.grouping = (fields), .map = MAP_OF(struct total_key, struct total)})

typedef ARRAY(struct total) total_list;

/* Add each rank once. map_free frees the totals. */
void totals_add(struct totals *totals, const struct profile_rank *rank);

/* By name means by function and then by bin. By time means the longest first, and then by name. */
enum total_order { ORDER_BY_NAME, ORDER_BY_TIME };

/* Copies of the totals of one kind of row, which the caller frees with ARRAY_FREE. */
total_list totals_list(const struct totals *totals, enum profile_row_kind kind,
                       enum total_order order, const struct profile_job *job);

/* The name of the function, or of the region or marker. */
const char *total_name(const struct total *total, const struct profile_job *job);

static inline double average_bytes(const struct total *total)
{
    return total->calls ? (double)total->bytes / (double)total->calls : 0;
}

/* Sorts ranks by their time in MPI, which is HPCT's order for its least, median and most. */
int compare_mpi_time(const void *profile_rank_a, const void *profile_rank_b);

enum { NOTABLE_LEAST, NOTABLE_MEDIAN, NOTABLE_MOST, NOTABLE_RANKS };

/* Where those three stand among `count` sorted ranks. */
static inline size_t notable_index(int which, size_t count)
{
    return which == NOTABLE_MOST ? count - 1 : which * (count / 2);
}
