/* From a node's ticks to the archive's nanoseconds, which start at the job's first event. */
#pragma once

#include "finish/names/numbering.h"

struct timeline {
    struct timescale scale; /* with its origin in the archive's time */
    uint64_t job_end_ns;    /* the last moment that any rank is known to have run */
};

/* Answers each node's entry with a struct timeline and its lowest rank, and sets the numbering's
 * times. */
void answer_nodes(struct catalog *catalog, struct numbering *numbering);

static inline uint64_t timeline_ns(const struct timeline *timeline, uint64_t ticks)
{
    int64_t ns = timescale_ns(&timeline->scale, ticks);
    return ns > 0 ? ns : 0;
}
