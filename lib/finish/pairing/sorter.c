#include "finish/pairing/sorter.h"

#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

enum { LEAST_BUFFERED = 16, KEPT_AT_REST = 64 };

int compare_channels(const struct channel_key *a, const struct channel_key *b)
{
    if (a->peer_and_direction != b->peer_and_direction)
        return ORDER(a->peer_and_direction, b->peer_and_direction);
    return ORDER(a->comm_name, b->comm_name) ?: ORDER(a->tag, b->tag);
}

/* The cancelling of a send comes just before the send. */
static int compare_ends(const void *left, const void *right)
{
    const struct sorted_end *a = left, *b = right;
    return compare_channels(&a->channel, &b->channel) ?: ORDER(a->first, b->first) ?: ORDER(a->count, b->count);
}

void scratch_close(struct scratch *scratch)
{
    if (scratch->fd >= 0)
        close(scratch->fd);
    scratch->fd = -1;
}

static void spill(struct sorter *sorter)
{
    struct scratch *scratch = sorter->scratch;
    if (scratch->fd < 0) {
        SCOPED char *path = format_text("%s/sorting-XXXXXX", scratch->folder);
        if ((scratch->fd = mkostemp(path, O_CLOEXEC)) >= 0)
            unlink(path);
    }
    ARRAY_SORT(&sorter->memory, compare_ends);
    size_t size = sorter->memory.count * sizeof(struct sorted_end);
    if (scratch->fd < 0 ||
        !write_at(scratch->fd, sorter->memory.items, size, scratch->size_bytes)) {
        fail(sorter->error, "cannot write in %s: %m", scratch->folder);
    } else {
        *ARRAY_PUSH(&sorter->runs) =
            (struct sorted_run){.offset = scratch->size_bytes, .count = sorter->memory.count};
        scratch->size_bytes += size;
    }
    sorter->memory.count = 0;
}

void sorter_add(struct sorter *sorter, struct sorted_end end)
{
    if (sorter->memory.count == sorter->most_in_memory)
        spill(sorter);
    *ARRAY_PUSH(&sorter->memory) = end;
}

static bool refill(struct sorter *sorter, struct sorted_run *run)
{
    size_t room = LEAST_BUFFERED + SORTER_ITEMS / 2 / sorter->runs.count;
    run->next = 0;
    run->held = run->count - run->taken < room ? run->count - run->taken : room;
    if (!run->buffer)
        run->buffer = allocate(run->held, sizeof *run->buffer);
    if (!read_at(sorter->scratch->fd, run->buffer, run->held * sizeof *run->buffer,
                 run->offset + run->taken * sizeof *run->buffer))
        return fail(sorter->error, "cannot read back from %s: %m", sorter->scratch->folder);
    run->taken += run->held;
    return run->held > 0;
}

static bool comes_first(const struct sorted_run *a, const struct sorted_run *b)
{
    return compare_ends(&a->buffer[a->next], &b->buffer[b->next]) < 0;
}

static void sift_down(struct sorter *sorter, size_t at)
{
    struct sorted_run **heap = sorter->heap.items;
    for (size_t child; (child = 2 * at + 1) < sorter->heap.count; at = child) {
        child += child + 1 < sorter->heap.count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], heap[at]))
            return;
        struct sorted_run *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void drop_buffers(struct sorter *sorter)
{
    ARRAY_EACH (run, &sorter->runs) {
        free(run->buffer);
        *run = (struct sorted_run){.offset = run->offset, .count = run->count};
    }
    ARRAY_FREE(&sorter->heap);
}

void sorter_rest(struct sorter *sorter)
{
    drop_buffers(sorter);
    if (sorter->memory.count > (sorter->runs.count ? 0 : KEPT_AT_REST))
        spill(sorter);
    if (!sorter->memory.count)
        ARRAY_FREE(&sorter->memory);
}

void sorter_rewind(struct sorter *sorter)
{
    sorter->next = 0;
    if (!sorter->runs.count) {
        ARRAY_SORT(&sorter->memory, compare_ends);
        return;
    }
    sorter_rest(sorter);
    ARRAY_EACH (run, &sorter->runs)
        if (refill(sorter, run))
            *ARRAY_PUSH(&sorter->heap) = run;
    for (size_t at = sorter->heap.count / 2; at-- > 0;)
        sift_down(sorter, at);
}

bool sorter_next(struct sorter *sorter, struct sorted_end *end)
{
    if (sorter->next < sorter->memory.count) {
        *end = sorter->memory.items[sorter->next++];
        return true;
    }
    if (!sorter->heap.count)
        return false;
    struct sorted_run *run = sorter->heap.items[0];
    *end = run->buffer[run->next++];
    if (run->next == run->held && !refill(sorter, run))
        sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
    sift_down(sorter, 0);
    return true;
}

void sorter_free(struct sorter *sorter)
{
    drop_buffers(sorter);
    ARRAY_FREE(&sorter->runs);
    ARRAY_FREE(&sorter->memory);
}
