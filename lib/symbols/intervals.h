/* Intervals that may nest or overlap, each with a value. All zeros is an empty set. */
#pragma once

#include "base/array.h"

#include <stdint.h>

struct valued_interval {
    uint64_t begin, end, value;
    size_t
        open_before; /* 1 + the index of the last earlier interval that has not ended at `begin` */
};

struct intervals {
    ARRAY(struct valued_interval) list;
};

enum interval_choice { LEAST_VALUE, GREATEST_VALUE };

/* Ignores an empty interval. */
void intervals_add(struct intervals *intervals, uint64_t begin, uint64_t end, uint64_t value);
/* Sorts by `begin`. Call it between the last addition and the first search. */
void intervals_index(struct intervals *intervals);
/* How many begin before the point. */
size_t intervals_count_before(const struct intervals *intervals, uint64_t point);
/* One of the intervals that hold the point, or NULL. */
const struct valued_interval *intervals_find(const struct intervals *intervals, uint64_t point,
                                             enum interval_choice choice);
