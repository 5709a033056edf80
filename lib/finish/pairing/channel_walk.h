/* Numbers a rank's traced message ends on their channels. */
#pragma once

#include "finish/survey/survey.h"
#include "journal/format/message_end.h"

/* Adds the ends whose 2 * peer + direction is in `wanted`. */
void sort_own_ends(struct finishing_rank *rank, const struct id_set *wanted, struct sorter *ends);

/* Whether an end may have an arrow, as far as its own rank can tell. */
enum end_state {
    STATE_SOUND,
    STATE_AMONG_THREADS, /* its number cannot be known, since another thread's post overlaps it */
    STATE_AFTER_UNKNOWN, /* nor after a call that may or may not have sent or taken a message */
    STATE_RECEIVE_FAILED,
    STATE_RECEIVE_FREED,
    STATE_TOTAL, /* not an end: `number` is how many the channel has, in the trace or not */
    END_STATES
};

struct numbered_end {
    struct channel_key channel;
    uint64_t number, id, bytes, ticks;
    enum end_state state;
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
    bool has_dropped_count, owes_total;
};

struct channel_walk channel_walk_start(struct sorter *ends);
/* In the order of compare_channels, then of numbers. A channel's total follows its ends, unless a
 * call on it never returned. */
bool channel_walk_next(struct channel_walk *walk, struct numbered_end *end);
