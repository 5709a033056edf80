/* The archive's locations, as each rank reports them to rank 0. */
#pragma once

#include "finish/otf2/archive.h"

struct location_report {
    uint32_t rank, thread;
    uint64_t events, begin_ns, end_ns, dropped_calls, dropped_until_ns;
    uint64_t sample_period_ns; /* 0 if it was not sampled */
    uint64_t missing_ns;       /* outside MPI, for which there are no samples */
};

static inline uint64_t lost_samples(const struct location_report *location)
{
    return location->sample_period_ns ? location->missing_ns / location->sample_period_ns : 0;
}

struct rank_report {
    uint32_t node;
    struct rank_usage usage;
};

struct location_table {
    struct error failure; /* the first that a rank reported */
    struct names nodes;   /* a host name, a NUL and a clock's identity */
    ARRAY(struct location_report) list;
    ARRAY(uint32_t) ranks_without_files;
    struct note why_no_samples; /* that of the lowest rank that has one */
    uint32_t unsampled_rank;
    struct rank_report ranks[];
};

void send_locations(struct finishing_rank *rank, const struct location_report *locations,
                    size_t count);
