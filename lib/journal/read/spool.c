#include "journal/read/spool.h"

#include "base/files.h"

#include <errno.h>

static bool read_stored(const struct spool *spool, void *bytes, size_t size, uint64_t offset,
                        struct error *error)
{
    if (offset > INT64_MAX / 2)
        return fail(error, "%s is damaged", spool->path);
    return read_at(spool->fd, bytes, size, (off_t)offset) ||
           (errno == ENODATA ? fail(error, "%s is cut short", spool->path)
                             : fail(error, "cannot read %s: %m", spool->path));
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct spool_stretch *)a)->from, ((const struct spool_stretch *)b)->from);
}

bool spool_find_chunks(struct spool *spool, uint32_t rank, struct log_receipt logged,
                       struct error *error)
{
    struct file_mark mark;
    if (logged.spool_bytes && !(read_stored(spool, &mark, sizeof mark, 0, error) &&
                                check_mark(&mark, LOG_MARK, spool->path, error)))
        return false;
    struct log_chunk chunk = {0};
    for (uint64_t end = logged.spool_bytes, offset = logged.last_chunk_offset; end;
         end = chunk.from, offset = chunk.previous_offset) {
        if (!read_stored(spool, &chunk, sizeof chunk, offset, error))
            return false;
        if (chunk.checksum != chunk_checksum(&chunk) || chunk.rank != rank || chunk.from >= end ||
            chunk.size != end - chunk.from || chunk.previous_offset >= offset ||
            chunk.size > INT64_MAX / 2)
            return fail(error, "%s is damaged", spool->path);
        /* So that no damaged size in it can ask for more memory than the file has bytes. */
        if (!read_stored(spool, &(char){0}, 1, offset + sizeof chunk + chunk.size - 1, error))
            return false;
        *ARRAY_PUSH(&spool->stretches) =
            (struct spool_stretch){chunk.from, chunk.size, offset + sizeof chunk};
    }
    ARRAY_SORT(&spool->stretches, by_start);
    spool->stored_bytes = logged.spool_bytes;
    return true;
}

static int find_position(const void *position, const void *candidate)
{
    const struct spool_stretch *stretch = candidate;
    uint64_t wanted = *(const uint64_t *)position;
    return wanted < stretch->from ? -1 : wanted - stretch->from >= stretch->size;
}

bool spool_read(const struct spool *spool, void *bytes, size_t size, uint64_t position,
                struct error *error)
{
    if (position + size > spool_size(spool))
        return fail(error, "%s is damaged", spool->path);
    if (position >= spool->stored_bytes) {
        memcpy(bytes, spool->backlog.bytes + (position - spool->stored_bytes), size);
        return true;
    }
    const struct spool_stretch *stretch = bsearch(
        &position, spool->stretches.items, spool->stretches.count, sizeof *stretch, find_position);
    if (!stretch || position + size > stretch->from + stretch->size)
        return fail(error, "%s is damaged", spool->path);
    return read_stored(spool, bytes, size, stretch->offset + (position - stretch->from), error);
}

void spool_close(struct spool *spool)
{
    close_if_open(&spool->fd);
    free(spool->path);
    ARRAY_FREE(&spool->stretches);
    buffer_free(&spool->backlog);
}
