/* From the processes and locations that an archive states to a trace's ranks and threads. */
#pragma once

#include "trace/reader.h"

struct stated_process {
    uint32_t node, rank;
    const char *host;
    struct rank_usage usage;
};

struct stated_location {
    OTF2_LocationRef id;
    uint32_t process, rank, order; /* order 0 is a rank's first thread */
    uint64_t event_count, begin_ticks, end_ticks, dropped_calls, dropped_until_ticks;
    uint64_t is_sampled, lost_samples;
    bool has_range;
};

struct stated_job {
    ARRAY(struct stated_process) processes;
    ARRAY(struct stated_location) locations;
    struct ids location_ids;
    ARRAY(uint64_t) world; /* each rank's location */
};

/* Returns what is wrong with the job, or NULL. */
const char *make_ranks_and_threads(struct trace *trace, struct stated_job *job);
