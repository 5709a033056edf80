#include "symbols/spans.h"

void spans_add(struct spans *spans, uint64_t begin, uint64_t end, uint64_t value)
{
    if (begin < end)
        *ARRAY_PUSH(&spans->list) = (struct span){.begin = begin, .end = end, .value = value};
}

static int by_begin(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return ORDER(a->begin, b->begin);
}

void spans_index(struct spans *spans)
{
    ARRAY_SORT(&spans->list, by_begin);
    struct span *all = spans->list.items;
    for (size_t i = 0; i < spans->list.count; i++) {
        size_t open = i;
        while (open && all[open - 1].end <= all[i].begin)
            open = all[open - 1].open_before;
        all[i].open_before = open;
    }
}

const struct span *spans_find(const struct spans *spans, uint64_t point, enum span_choice choice)
{
    const struct span *all = spans->list.items, *best = NULL;
    size_t begun = 0;
    for (size_t limit = spans->list.count; begun < limit;) {
        size_t middle = begun + (limit - begun) / 2;
        if (all[middle].begin <= point)
            begun = middle + 1;
        else
            limit = middle;
    }
    for (size_t open = begun; open; open = all[open - 1].open_before) {
        const struct span *span = &all[open - 1];
        if (point < span->end &&
            (!best || (span->value > best->value) == (choice == GREATEST_VALUE)))
            best = span;
    }
    return best;
}
