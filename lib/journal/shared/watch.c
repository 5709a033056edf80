#include "journal/format/definitions.h"
#include "journal/shared/mailbox.h"

/* The program may have damaged what the rank wrote. */
static uint64_t capacity(const struct watch *watch)
{
    uint64_t bytes = SHARED_LOAD(watch->box_bytes);
    return bytes && bytes < MOST_BOX_BYTES ? bytes : MOST_BOX_BYTES;
}

uint64_t watch_files_bytes(const struct watch *watch)
{
    uint64_t bytes = SHARED_LOAD(watch->files_bytes);
    return bytes < SAMPLED_FILES_BYTES ? bytes : SAMPLED_FILES_BYTES;
}

static void copy_out(const struct watch *watch, uint64_t from, size_t size, struct buffer *bytes)
{
    uint64_t box_bytes = capacity(watch);
    for (size_t step; size; from += step, size -= step) {
        step = box_bytes - from % box_bytes;
        LOWER(step, size);
        buffer_append(bytes, watch->box + from % box_bytes, step);
    }
}

/* A block's frame starts with the size of the rest. */
static uint64_t block_after(const struct watch *watch, uint64_t position)
{
    struct buffer frame = {0};
    uint32_t size;
    copy_out(watch, position, sizeof size, &frame);
    memcpy(&size, frame.bytes, sizeof size);
    buffer_free(&frame);
    return position + DEFINITION_FRAME_BYTES + size;
}

void box_put(struct watch *watch, const struct buffer *block)
{
    uint64_t box_bytes = capacity(watch), head = watch->head, tail = watch->tail;
    if (block->size > box_bytes)
        return;
    while (tail < head && head + block->size - tail > box_bytes)
        tail = block_after(watch, tail);
    __atomic_store_n(&watch->tail, tail, __ATOMIC_SEQ_CST);
    for (size_t i = 0; i < block->size; i++)
        watch->box[(head + i) % box_bytes] = block->bytes[i];
    SHARED_STORE(watch->head, head + block->size);
}

uint64_t box_get(const struct watch *watch, uint64_t from, struct buffer *blocks)
{
    for (size_t size_before = blocks->size;; blocks->size = size_before) {
        uint64_t tail = SHARED_LOAD(watch->tail), head = SHARED_LOAD(watch->head);
        RAISE(from, tail);
        if (head - from <= capacity(watch))
            copy_out(watch, from, head - from, blocks);
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (SHARED_LOAD(watch->tail) <= from)
            return from;
    }
}
