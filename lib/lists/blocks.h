/* Blocks of records on scratch, packed to about a fifth. A record is a struct whose size is a
 * multiple of 8, from 16 up. It packs best if each field is close to that of the record before. */
#pragma once

#include "lists/scratch.h"

enum { BLOCK_RECORDS = 256, MAX_RECORD_BYTES = 256 };

struct block_place {
    uint64_t offset, size;
};

/* At least one record. */
struct block_place block_append(struct scratch_space *space, const void *records, size_t count,
                                size_t record_size);
struct block_place block_at(const struct scratch_space *space, uint64_t offset);
/* Returns the number of records, and moves the place on to the next block. */
size_t block_read(const struct scratch_space *space, struct block_place *place, void *records,
                  size_t record_size);
