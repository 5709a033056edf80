/* Intervals that may nest or overlap, each with a value. All zeros is an empty set. */
#ifndef MPITRACE_SYMBOLS_SPANS_H
#define MPITRACE_SYMBOLS_SPANS_H

#include "base/array.h"

#include <stdint.h>

struct span {
    uint64_t begin, end, value;
    size_t open_before; /* 1 + the index of the last earlier span that has not ended at `begin` */
};

struct spans {
    ARRAY(struct span) list;
};

enum span_choice { LEAST_VALUE, GREATEST_VALUE };

/* Ignores an empty interval. */
void spans_add(struct spans *spans, uint64_t begin, uint64_t end, uint64_t value);
/* Sorts by `begin`. Call it between the last addition and the first search. */
void spans_index(struct spans *spans);
/* One of the spans that hold the point, or NULL. */
const struct span *spans_find(const struct spans *spans, uint64_t point, enum span_choice choice);

#endif
