/* Merges sorted streams of records. A record begins with its key: some int64_t, compared in turn.
 */
#pragma once

#include "base/array.h"

#include <stdint.h>

struct record_shape {
    uint32_t size, key_words;
};

static inline bool key_precedes(const void *left, const void *right, uint32_t key_words)
{
    const int64_t *a = left, *b = right;
    uint32_t word = 0;
    while (word + 1 < key_words && a[word] == b[word])
        word++;
    return a[word] < b[word];
}

/* The records of a stream that are at hand. */
struct merge_source {
    const char *next, *end;
    size_t stream;
};

/* Sets the first two fields of a source, and returns false if its stream has no more. */
typedef bool source_filler(void *context, struct merge_source *source);

struct merge {
    struct record_shape shape;
    source_filler *fill;
    void *context;
    ARRAY(struct merge_source) heap;
};

struct merge merge_start(struct record_shape shape, size_t stream_count, source_filler *fill,
                         void *context);
/* Passes the first record. */
void merge_advance(struct merge *merge);

/* NULL at the end. The address holds until the merge advances. */
static inline const void *merge_first(const struct merge *merge)
{
    return merge->heap.count ? merge->heap.items[0].next : NULL;
}
