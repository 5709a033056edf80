#include "journal/format/block.h"

#include "base/files.h"
#include "base/hash.h"
#include "journal/format/packing.h"

static void make_room(struct buffer *buffer, size_t size)
{
    if (!buffer->bytes || size + PACKING_SLACK > buffer->capacity) {
        buffer_free(buffer);
        buffer->bytes = allocate(size + PACKING_SLACK, 1);
        buffer->capacity = size + PACKING_SLACK;
    }
}

uint64_t block_checksum(const void *block, size_t size)
{
    /* Fletcher's sums, which run at the speed of memory: the program waits for this. */
    uint64_t sum = 0, sum_of_sums = 0, word;
    size_t at = sizeof word;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)block + at, sizeof word);
        sum_of_sums += sum += word;
    }
    return hash_bytes(hash_mix(sum, sum_of_sums), (const char *)block + at, size - at);
}

void block_make(struct buffer *block, struct block_header header, const struct slot *slots)
{
    make_room(block, sizeof header + most_packed_bytes(header.slot_count));
    header.packed_bytes =
        pack_slots(slots, header.slot_count, (unsigned char *)block->bytes + sizeof header);
    block->size = sizeof header + header.packed_bytes;
    memcpy(block->bytes, &header, sizeof header);
    header.checksum = block_checksum(block->bytes, block->size);
    memcpy(block->bytes, &header, sizeof header);
}

bool block_is_plausible(const struct block_header *header)
{
    return header->slot_count <= header->packed_bytes &&
           header->packed_bytes <= most_packed_bytes(header->slot_count);
}

enum block_state block_read(int fd, off_t offset, const struct block_header *header,
                            struct buffer *scratch, struct slots *slots)
{
    size_t size = sizeof *header + header->packed_bytes;
    make_room(scratch, size);
    if (!read_at(fd, scratch->bytes, size, offset))
        return BLOCK_UNREADABLE;
    if (block_checksum(scratch->bytes, size) != header->checksum)
        return BLOCK_DAMAGED;
    slots_resize(slots, header->slot_count);
    const unsigned char *packed = (unsigned char *)scratch->bytes + sizeof *header;
    return unpack_slots(packed, header->packed_bytes, slots->list.items, header->slot_count)
               ? BLOCK_SOUND
               : BLOCK_DAMAGED;
}
