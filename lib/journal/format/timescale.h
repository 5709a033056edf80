/* From a node's ticks to the job's common time, in nanoseconds since 1970. */
#pragma once

#include "journal/format/definitions.h"

/* What one or more ranks of a node have seen of its clock. */
struct clock_readings {
    struct alignment first, last; /* the same one if the job did not finish */
    struct anchor baseline;       /* the longest stretch seen in both ticks and monotonic time */
};

/* Keeps `first`, and takes the later `last` and the longer baseline. */
void clock_readings_extend(struct clock_readings *readings, const struct clock_readings *other);

struct timescale {
    struct anchor origin;
    double ns_per_tick;
    double error_ns; /* negative if unknown */
};

/* Follows the node's drift against the common time, where two alignments show it. */
struct timescale timescale_of(const struct clock_readings *readings);

static inline int64_t timescale_ns(const struct timescale *scale, uint64_t ticks)
{
    double ns = (double)ticks_between(scale->origin.ticks, ticks) * scale->ns_per_tick;
    return scale->origin.ns + (__builtin_fabs(ns) < 0x1p60 ? (int64_t)ns : 0);
}
