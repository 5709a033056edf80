#include "finish/pairing/sorter.h"

#include "base/files.h"
#include "sorting/columns.h"
#include "sorting/radix.h"

#include <fcntl.h>
#include <unistd.h>

enum { LEAST_BLOCK_RECORDS = 16, KEPT_AT_REST = 64 };

static const struct record_shape shape = {sizeof(struct sorted_end), 4};

void scratch_close(struct scratch *scratch)
{
    if (scratch->fd >= 0)
        close(scratch->fd);
    scratch->fd = -1;
}

/* A block of each run is in memory while they are merged, so short runs have short blocks. */
static size_t block_records(const struct sorter *sorter)
{
    size_t count = sorter->most_in_memory / (SORTER_ITEMS / BLOCK_RECORDS);
    return count > LEAST_BLOCK_RECORDS ? count : LEAST_BLOCK_RECORDS;
}

static struct sorted_end end_of_item(const struct sorter *sorter, struct sort_item item)
{
    return sorter->memory.items[item.offset / shape.size];
}

static struct buffer pack_in_order(const struct sorter *sorter)
{
    size_t count = sorter->memory.count, held = 0;
    struct sort_item *order = sort_records((const char *)sorter->memory.items, count, shape);
    struct sorted_end ends[BLOCK_RECORDS];
    struct packed_block block;
    struct buffer run = {0};
    for (size_t i = 0; i < count; i++) {
        ends[held++] = end_of_item(sorter, order[i]);
        if (held < block_records(sorter) && i + 1 < count)
            continue;
        pack_columns(&block, ends, held, shape.size);
        buffer_append(&run, &block, block.size);
        held = 0;
    }
    free(order);
    return run;
}

static void spill(struct sorter *sorter)
{
    struct scratch *scratch = sorter->scratch;
    if (scratch->fd < 0) {
        SCOPED char *path = format_text("%s/sorting-XXXXXX", scratch->folder);
        if ((scratch->fd = mkostemp(path, O_CLOEXEC)) >= 0)
            unlink(path);
    }
    struct buffer run = scratch->fd < 0 ? (struct buffer){0} : pack_in_order(sorter);
    if (scratch->fd < 0 || !write_at(scratch->fd, run.bytes, run.size, scratch->size_bytes)) {
        fail(sorter->error, "cannot write in %s: %m", scratch->folder);
    } else {
        *ARRAY_PUSH(&sorter->runs) = (struct sorted_run){.begin = scratch->size_bytes,
                                                         .end = scratch->size_bytes + run.size};
        scratch->size_bytes += run.size;
    }
    buffer_free(&run);
    sorter->memory.count = 0;
}

void sorter_add(struct sorter *sorter, struct sorted_end end)
{
    if (sorter->memory.count == sorter->most_in_memory)
        spill(sorter);
    *ARRAY_PUSH(&sorter->memory) = end;
}

static bool read_block(void *context, struct merge_source *source)
{
    struct sorter *sorter = context;
    struct sorted_run *run = &sorter->runs.items[source->stream];
    struct packed_block block;
    uint64_t size = most_packed_block_bytes(block_records(sorter), shape.size);
    LOWER(size, run->end - run->next);
    if (!size)
        return false;
    if (!read_at(sorter->scratch->fd, &block, size, run->next))
        return fail(sorter->error, "cannot read back from %s: %m", sorter->scratch->folder);
    if (block.count - 1 >= block_records(sorter) || block.size - 1 >= size)
        return fail(sorter->error, "a scratch file in %s is damaged", sorter->scratch->folder);
    run->block = reallocate(run->block, block.count, shape.size);
    unpack_columns(&block, run->block, shape.size);
    run->next += block.size;
    source->next = (const char *)run->block;
    source->end = (const char *)(run->block + block.count);
    return true;
}

static void end_reading(struct sorter *sorter)
{
    ARRAY_EACH (run, &sorter->runs) {
        free(run->block);
        run->block = NULL;
    }
    ARRAY_FREE(&sorter->merge.heap);
    free(sorter->order);
    sorter->order = NULL;
}

void sorter_rest(struct sorter *sorter)
{
    end_reading(sorter);
    if (sorter->memory.count > (sorter->runs.count ? 0 : KEPT_AT_REST))
        spill(sorter);
    if (!sorter->memory.count)
        ARRAY_FREE(&sorter->memory);
}

void sorter_rewind(struct sorter *sorter)
{
    sorter->next = 0;
    if (!sorter->runs.count) {
        end_reading(sorter);
        sorter->order =
            sort_records((const char *)sorter->memory.items, sorter->memory.count, shape);
        return;
    }
    sorter_rest(sorter);
    ARRAY_EACH (run, &sorter->runs)
        run->next = run->begin;
    sorter->merge = merge_start(shape, sorter->runs.count, read_block, sorter);
}

bool sorter_next(struct sorter *sorter, struct sorted_end *end)
{
    if (sorter->next < sorter->memory.count) {
        *end = end_of_item(sorter, sorter->order[sorter->next++]);
        return true;
    }
    const struct sorted_end *first = merge_first(&sorter->merge);
    if (!first)
        return false;
    *end = *first;
    merge_advance(&sorter->merge);
    return true;
}

void sorter_free(struct sorter *sorter)
{
    end_reading(sorter);
    ARRAY_FREE(&sorter->runs);
    ARRAY_FREE(&sorter->memory);
}
