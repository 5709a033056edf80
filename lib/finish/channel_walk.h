/* Numbers a rank's traced message ends on their channels. */
#ifndef MPITRACE_FINISH_CHANNEL_WALK_H
#define MPITRACE_FINISH_CHANNEL_WALK_H

#include "finish/work.h"
#include "journal/format/message_end.h"

/* Fills rank->own_ends with the ends of all peers whose digests did not agree. */
void sort_own_ends(struct rank_work *rank);

struct numbered_end {
    struct channel_key channel;
    uint64_t number, id, bytes;
    bool uncertain; /* its number cannot be known */
    bool cancelled; /* it has none */
};

struct channel_walk {
    struct rank_work *rank;
    bool has_next;
    struct sorted_end next;
    struct channel_key channel;
    uint64_t count;
    uint64_t blurred_until; /* the last place that an earlier end may have had */
    uint64_t cancelled_place;
    bool has_dropped_count;
};

struct channel_walk channel_walk_start(struct rank_work *rank);
/* In the order of compare_channels, then of numbers. */
bool channel_walk_next(struct channel_walk *walk, struct numbered_end *end);

#endif
