/* Packed blocks of records on scratch. */
#pragma once

#include "lists/scratch.h"
#include "sorting/columns.h"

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
