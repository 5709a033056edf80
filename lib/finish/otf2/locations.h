/* The archive's locations, as each rank reports them to rank 0. */
#pragma once

#include "finish/otf2/archive.h"

struct location_report {
    uint32_t rank, thread;
    uint64_t events, begin_ns, end_ns, dropped_calls, dropped_until_ns;
};

struct location_table {
    struct error failure; /* the first that a rank reported */
    struct names nodes;   /* a host name, a NUL and a clock's identity */
    ARRAY(struct location_report) list;
    ARRAY(uint32_t) ranks_without_files;
    uint32_t node_of_rank[];
};

void send_locations(struct finishing_rank *rank, const struct location_report *locations,
                    size_t count);
