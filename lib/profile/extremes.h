/* The shortest and the longest of some times. All zeros stands for no times at all. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct extremes {
    uint64_t shortest, longest;
};

/* Of times of which only the sum was kept. Whatever is added to it, it stays unknown. */
#define UNKNOWN_EXTREMES ((struct extremes){0, UINT64_MAX})

static inline struct extremes extremes_of(uint64_t time)
{
    return (struct extremes){time, time ?: 1};
}

static inline bool extremes_are_known(struct extremes extremes)
{
    return extremes.longest && extremes.longest != UNKNOWN_EXTREMES.longest;
}

static inline void extremes_add(struct extremes *extremes, struct extremes more)
{
    if (more.longest && (!extremes->longest || more.shortest < extremes->shortest))
        extremes->shortest = more.shortest;
    RAISE(extremes->longest, more.longest);
}
