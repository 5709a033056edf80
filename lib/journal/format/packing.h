/* Packs slots for the spool, to about a sixth of their size. Writing a byte costs the program more
 * than packing it does, because the kernel must find a fresh page for it.
 *
 * Programs run in loops, so a slot is much like the last one that followed the same call. Only the
 * difference is stored; docs/journal-format.md has the layout. */
#pragma once

#include "journal/format/slot.h"

#include <stddef.h>

/* Both functions may touch this many bytes past the packed ones. */
enum { PACKING_SLACK = 32 };

static inline size_t most_packed_bytes(size_t slot_count)
{
    return slot_count * (1 + sizeof(struct slot));
}

/* Returns the size. */
size_t pack_slots(const struct slot *slots, size_t count, unsigned char *packed);
/* False unless exactly `size` bytes give `count` slots. */
bool unpack_slots(const unsigned char *packed, size_t size, struct slot *slots, size_t count);
