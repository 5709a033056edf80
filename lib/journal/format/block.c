#include "journal/format/block.h"

#include "base/hash.h"

void block_make_room(struct buffer *buffer, size_t size)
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
    block_make_room(block, sizeof header + most_packed_bytes(header.slot_count));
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

bool block_unpack(const struct buffer *block, slot_unpacker *unpack, struct block_header *header,
                  struct slots *slots)
{
    if (block->size < sizeof *header)
        return false;
    memcpy(header, block->bytes, sizeof *header);
    if (header->packed_bytes != block->size - sizeof *header || !block_is_plausible(header) ||
        block_checksum(block->bytes, block->size) != header->checksum)
        return false;
    slots_resize(slots, header->slot_count);
    return unpack((const unsigned char *)block->bytes + sizeof *header, header->packed_bytes,
                  slots->list.items, header->slot_count);
}
