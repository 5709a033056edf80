#include "lists/blocks.h"

#include <string.h>

struct block_place block_append(struct scratch_space *space, const void *records, size_t count,
                                size_t record_size)
{
    struct packed_block block;
    pack_columns(&block, records, count, record_size);
    scratch_append(space, &block, block.size);
    return (struct block_place){space->size - block.size, block.size};
}

struct block_place block_at(const struct scratch_space *space, uint64_t offset)
{
    uint32_t size;
    scratch_read(space, offset, &size, sizeof size);
    return (struct block_place){offset, size};
}

size_t block_read(const struct scratch_space *space, struct block_place *place, void *records,
                  size_t record_size)
{
    struct packed_block block;
    size_t head_size = offsetof(struct packed_block, bytes);
    bool is_last = place->offset + place->size == space->size;
    scratch_read(space, place->offset, &block, place->size + (is_last ? 0 : head_size));
    uint32_t next_size = 0;
    if (!is_last)
        memcpy(&next_size, (char *)&block + place->size, sizeof next_size);
    *place = (struct block_place){place->offset + place->size, next_size};
    unpack_columns(&block, records, record_size);
    return block.count;
}
