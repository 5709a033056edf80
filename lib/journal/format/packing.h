/* Packs slots for the spool, to about a fifth of their size. Writing a byte costs the program more
 * than packing it does, because the kernel must find a fresh page for it.
 *
 * Programs run in loops, so a slot is much like the last one from the same call site. Only the
 * difference is stored; docs/journal-format.md has the layout. */
#pragma once

#include "journal/format/slot.h"

#include <stddef.h>
#include <string.h>

/* Both functions may touch this many bytes past the packed ones. */
enum { PACKING_SLACK = 32 };

static inline size_t most_packed_bytes(size_t slot_count)
{
    return slot_count * (2 + sizeof(struct slot));
}

/* Returns the size. */
size_t pack_slots(const struct slot *slots, size_t count, unsigned char *packed);
/* False unless exactly `size` bytes give `count` slots. */
typedef bool slot_unpacker(const unsigned char *packed, size_t size, struct slot *slots,
                           size_t count);
slot_unpacker unpack_slots;

/* A control byte has a code for the size of each word: 2 bits for head, then 3 each for a and b. */
static inline unsigned packed_head_bytes(unsigned code)
{
    static const unsigned char sizes[] = {0, 4, 6, 8};
    return sizes[code & 3];
}

static inline unsigned packed_word_bytes(unsigned code)
{
    static const unsigned char sizes[] = {0, 1, 2, 3, 4, 5, 6, 8};
    return sizes[code & 7];
}

static inline uint64_t take_packed_word(const unsigned char **next, unsigned size)
{
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0, UINT64_MAX};
    uint64_t word;
    memcpy(&word, *next, sizeof word);
    *next += size;
    return word & masks[size];
}

static inline struct slot take_packed_words(const unsigned char **next, unsigned control)
{
    uint64_t head = take_packed_word(next, packed_head_bytes(control));
    uint64_t a = take_packed_word(next, packed_word_bytes(control >> 2));
    return (struct slot){head, a, take_packed_word(next, packed_word_bytes(control >> 5))};
}
