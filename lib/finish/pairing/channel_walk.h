/* Numbers a rank's traced message ends on their channels. */
#pragma once

#include "finish/survey/survey.h"
#include "journal/format/message_end.h"

/* Adds the ends whose 2 * peer + direction is in `wanted`. */
void sort_own_ends(struct finishing_rank *rank, const struct id_set *wanted, struct sorter *ends);

struct numbered_end {
    struct channel_key channel;
    uint64_t number, id, bytes;
    bool uncertain; /* its number cannot be known */
    bool cancelled; /* it has none */
};

struct channel_walk {
    struct sorter *ends;
    bool has_next;
    struct sorted_end next;
    struct channel_key channel;
    uint64_t count;
    uint64_t latest_place; /* the last place that an earlier end may have had */
    uint64_t cancelled_place;
    bool has_dropped_count;
};

struct channel_walk channel_walk_start(struct sorter *ends);
/* In the order of compare_channels, then of numbers. */
bool channel_walk_next(struct channel_walk *walk, struct numbered_end *end);
