/* Sorts any number of message ends by channel and place, in bounded memory. */
#pragma once

#include "base/error.h"
#include "sorting/merge.h"

struct channel_key {
    int32_t tag;
    uint32_t peer_and_direction; /* 2 * peer + direction */
    uint64_t comm_name;
};

/* Its first four words are the key. So the cancelling of a send comes just before the send. */
struct sorted_end {
    struct channel_key channel;
    uint64_t first; /* at most LAST_PLACE */
    int64_t count;
    uint64_t last;
    uint64_t id, bytes;
    uint64_t ticks; /* when a send began or a receive ended; 0 if unknown */
};

#define LAST_PLACE ((uint64_t)INT64_MAX)

/* In the sorter's order, which has all channels of a peer together. */
static inline int compare_channels(const struct channel_key *a, const struct channel_key *b)
{
    if (a->peer_and_direction != b->peer_and_direction)
        return ORDER(a->peer_and_direction, b->peer_and_direction);
    return ORDER((uint32_t)a->tag, (uint32_t)b->tag)
               ?: ORDER((int64_t)a->comm_name, (int64_t)b->comm_name);
}

/* One nameless file, shared by a process's sorters and made when the first needs it. */
struct scratch {
    const char *folder;
    int fd; /* -1 at first */
    uint64_t size_bytes;
};

void scratch_close(struct scratch *scratch);

struct sorted_run {
    uint64_t begin, end; /* in the file */
    /* While it is read: */
    uint64_t next;
    struct sorted_end *block;
};

/* Set the first three fields and zero the rest. */
struct sorter {
    struct scratch *scratch;
    struct error *error;
    size_t most_in_memory;
    ARRAY(struct sorted_end) memory;
    ARRAY(struct sorted_run) runs;
    struct merge merge;      /* of the runs */
    struct sort_item *order; /* of those in memory, if there is no run */
    size_t next;
};

enum { SORTER_ITEMS = 1 << 16 };

void sorter_add(struct sorter *sorter, struct sorted_end end);
/* Starts reading from the first; may be repeated. Nothing may be added afterwards. */
void sorter_rewind(struct sorter *sorter);
/* False at the end, or after a failure. */
bool sorter_next(struct sorter *sorter, struct sorted_end *end);
/* Gives up its memory until the next rewind. */
void sorter_rest(struct sorter *sorter);
void sorter_free(struct sorter *sorter);
