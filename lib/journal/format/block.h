/* A block of packed slots, as the spool and the residue hold them. */
#pragma once

#include "base/buffer.h"
#include "journal/format/packing.h"
#include "journal/format/tally.h"

/* Before the packed slots. In the spool they stand for a ring's positions from `from` up to `to`.
 */
struct block_header {
    uint64_t checksum; /* of all that follows, to the block's end */
    uint32_t ring, slot_count;
    uint64_t from, to;
    uint64_t packed_bytes;
};

/* `block` is a header with the packed slots after it. */
uint64_t block_checksum(const void *block, size_t size);

/* Replaces the buffer's contents with a whole block. It fills in the checksum and the size. */
void block_make(struct buffer *block, struct block_header header, const struct slot *slots);

/* Whether the header's two sizes can belong together. */
bool block_is_plausible(const struct block_header *header);

/* Makes room for a block of that size, and for what packing touches beyond it. */
void block_make_room(struct buffer *block, size_t size);
/* Replaces *slots with those of a block that has that room. False if it is damaged. */
bool block_unpack(const struct buffer *block, slot_unpacker *unpack, struct block_header *header,
                  struct slots *slots);
