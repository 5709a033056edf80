/* Sets of a communicator's collectives, by their numbers. */
#ifndef MPITRACE_FINISH_RANGES_H
#define MPITRACE_FINISH_RANGES_H

#include "base/array.h"
#include "base/buffer.h"

struct range {
    uint64_t first, last;
};

/* All zeros is an empty set. All but ranges_add need them tidy: ascending and apart. */
struct ranges {
    ARRAY(struct range) list;
};

void ranges_add(struct ranges *ranges, uint64_t number);
void ranges_tidy(struct ranges *ranges);
bool ranges_contain(const struct ranges *ranges, uint64_t number);
/* Keeps in `ranges` what is in both. */
void ranges_intersect(struct ranges *ranges, const struct ranges *other);
void ranges_encode(const struct ranges *ranges, struct buffer *encoded);
struct ranges ranges_decode(struct cursor *cursor);

#endif
