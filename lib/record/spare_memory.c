#include "record/spare_memory.h"

#include "record/thread.h"

struct spare_block {
    size_t size;
    _Alignas(max_align_t) char memory[];
};

/* The thread has none meanwhile, so a call from a callback gets its own. */
void *spare_take(enum spare_use use, size_t size)
{
    struct spare_block **kept = &thread_details()->spare_blocks[use], *block = *kept;
    *kept = NULL;
    if (!block || block->size < size) {
        free(block);
        if (!(block = try_allocate(sizeof *block + size, 1)))
            return NULL;
        block->size = size;
    }
    return block->memory;
}

void spare_give_back(enum spare_use use, void *memory)
{
    struct spare_block **kept = &thread_details()->spare_blocks[use];
    free(*kept);
    *kept = (struct spare_block *)((char *)memory - offsetof(struct spare_block, memory));
}
