#include "sorting/merge.h"

static inline void sift_down(struct merge *merge, size_t at)
{
    struct merge_source *heap = merge->heap.items;
    uint32_t words = merge->shape.key_words;
    for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
        child += child + 1 < merge->heap.count &&
                 key_precedes(heap[child + 1].next, heap[child].next, words);
        if (!key_precedes(heap[child].next, heap[at].next, words))
            return;
        struct merge_source parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

struct merge merge_start(struct record_shape shape, size_t stream_count, source_filler *fill,
                         void *context)
{
    struct merge merge = {shape, fill, context, {0}};
    for (size_t stream = 0; stream < stream_count; stream++) {
        struct merge_source source = {.stream = stream};
        if (fill(context, &source))
            *ARRAY_PUSH(&merge.heap) = source;
    }
    for (size_t at = merge.heap.count / 2; at-- > 0;)
        sift_down(&merge, at);
    return merge;
}

void merge_advance(struct merge *merge)
{
    struct merge_source *first = merge->heap.items;
    first->next += merge->shape.size;
    if (first->next == first->end && !merge->fill(merge->context, first))
        *first = merge->heap.items[--merge->heap.count];
    sift_down(merge, 0);
}
