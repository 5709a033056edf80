/* Packs a block of records to about a fifth. A record is a struct whose size is a multiple of 8,
 * from 16 up. It packs best if each field is close to that of the record before. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_RECORDS = 256, MAX_RECORD_BYTES = 256 };

struct packed_block {
    uint32_t size, count; /* the size includes these two */
    /* A record, each column's width, the differences, and room for the head of the next block. */
    char bytes[MAX_RECORD_BYTES / 4 + BLOCK_RECORDS * MAX_RECORD_BYTES + 8];
};

static inline size_t most_packed_block_bytes(size_t count, size_t record_size)
{
    return offsetof(struct packed_block, bytes) + record_size / 4 + count * record_size;
}

/* At least one record. */
void pack_columns(struct packed_block *block, const void *records, size_t count,
                  size_t record_size);
void unpack_columns(const struct packed_block *block, void *records, size_t record_size);
