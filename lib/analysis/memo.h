/* A map with keys of four numbers that remembers its recent answers. Programs repeat themselves,
 * so most lookups skip the hashing, which would take a fifth of the analysis's time. */
#pragma once

#include "base/map.h"

enum { MEMO_SLOTS = 256 };

/* The map's keys are uint32_t[4], or a struct of as many. It may be read directly. */
struct memo {
    struct map map;
    uint64_t changes; /* each may move the values */
    struct memo_slot {
        uint32_t key[4];
        uint64_t changes;
        void *value;
    } slots[MEMO_SLOTS];
};

#define MEMO_OF(value_type)                                                                        \
    {                                                                                              \
        .map = MAP_OF(uint32_t[4], value_type), .changes = 1                                       \
    }

/* As map_at, but `added` is not optional. */
static inline void *memo_at(struct memo *memo, uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                            bool *added)
{
    struct memo_slot *slot = &memo->slots[(a * 67 + b * 131 + c * 17 + d) % MEMO_SLOTS];
    *added = false;
    if (slot->changes != memo->changes || slot->key[0] != a || slot->key[1] != b ||
        slot->key[2] != c || slot->key[3] != d) {
        *slot = (struct memo_slot){.key = {a, b, c, d}};
        slot->value = map_at(&memo->map, slot->key, added);
        slot->changes = memo->changes += *added;
    }
    return slot->value;
}

/* Leaves an empty memo that can be used again. */
static inline void memo_free(struct memo *memo)
{
    map_free(&memo->map);
    memo->changes++;
}
