/* Which worker reads which ranks. Each has a block with about as many events as any other. */
#pragma once

#include "trace/trace.h"

struct index_range {
    uint32_t first, end;
};

/* By worker: one past its last rank. The caller frees the array. */
uint32_t *block_ends(const struct trace *trace);
struct index_range own_ranks_of(const struct trace *trace);
struct index_range threads_of_ranks(const struct trace *trace, struct index_range ranks);
