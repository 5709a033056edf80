/* A rank's spool as one row of bytes, although it lies in stretches of a file and then in memory.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "journal/format/node_layout.h"

struct spool_stretch {
    uint64_t from, size, offset;
};

struct spool {
    char *path;
    int fd; /* or -1 */
    ARRAY(struct spool_stretch) stretches;
    uint64_t stored_bytes; /* of the stretches together */
    struct buffer backlog; /* what follows them */
};

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->stored_bytes + spool->backlog.size;
}

/* For a spool whose file is a node's log. */
bool spool_find_chunks(struct spool *spool, uint32_t rank, struct log_receipt logged,
                       struct error *error);
/* The bytes must lie in one stretch, as a block does. */
bool spool_read(const struct spool *spool, void *bytes, size_t size, uint64_t position,
                struct error *error);
void spool_close(struct spool *spool);
