/* Sorts any number of message ends by channel and place, in bounded memory. */
#pragma once

#include "base/array.h"

#include <stdint.h>

struct channel_key {
    uint32_t peer_and_direction; /* 2 * peer + direction */
    int32_t tag;
    uint64_t comm_name;
};

struct sorted_end {
    struct channel_key channel;
    uint64_t first, last;
    int64_t count;
    uint64_t id, bytes;
    uint64_t ticks; /* when a send began or a receive ended; 0 if unknown */
};

int compare_channels(const struct channel_key *a, const struct channel_key *b);

/* One nameless file, shared by a process's sorters and made when the first needs it. */
struct scratch {
    const char *folder;
    int fd; /* -1 at first */
    uint64_t size_bytes;
};

void scratch_close(struct scratch *scratch);

struct sorted_run {
    uint64_t offset, count;
    struct sorted_end *buffer; /* while it is read: of `taken` so far, from `next` up to `held` */
    uint64_t taken;
    uint32_t next, held;
};

/* Set the first three fields and zero the rest. */
struct sorter {
    struct scratch *scratch;
    struct error *error;
    size_t most_in_memory;
    ARRAY(struct sorted_end) memory;
    ARRAY(struct sorted_run) runs;
    ARRAY(struct sorted_run *) heap;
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
