/* Bytes that are kept in memory while the budget allows, and then in a file. The file has no name,
 * so nothing is left of it however the process ends. If it cannot be written, the command ends. */
#pragma once

#include "base/buffer.h"

enum { DEFAULT_MEMORY_BUDGET = 160 << 20 };

/* For all the lists of this process together. */
void set_memory_budget(size_t bytes);

/* The parts of the budget. Up to seven sorted lists are written at a time, or three are read. */
enum budget_part { PART_FOR_SCRATCH = 4, PART_FOR_A_MERGE = 8, PART_FOR_A_RUN = 16 };

size_t budget_bytes(enum budget_part part);

/* All zeros is an empty one. */
struct scratch_space {
    uint64_t size, size_in_file;
    struct buffer rest;
    int fd;
};

void scratch_append(struct scratch_space *space, const void *bytes, size_t size);
void scratch_read(const struct scratch_space *space, uint64_t offset, void *bytes, size_t size);
void scratch_free(struct scratch_space *space);
