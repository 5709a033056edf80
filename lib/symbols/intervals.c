#include "symbols/intervals.h"

void intervals_add(struct intervals *intervals, uint64_t begin, uint64_t end, uint64_t value)
{
    if (begin < end)
        *ARRAY_PUSH(&intervals->list) =
            (struct valued_interval){.begin = begin, .end = end, .value = value};
}

static int by_begin(const void *left, const void *right)
{
    const struct valued_interval *a = left, *b = right;
    return ORDER(a->begin, b->begin);
}

void intervals_index(struct intervals *intervals)
{
    ARRAY_SORT(&intervals->list, by_begin);
    struct valued_interval *all = intervals->list.items;
    for (size_t i = 0; i < intervals->list.count; i++) {
        size_t open = i;
        while (open && all[open - 1].end <= all[i].begin)
            open = all[open - 1].open_before;
        all[i].open_before = open;
    }
}

const struct valued_interval *intervals_find(const struct intervals *intervals, uint64_t point,
                                             enum interval_choice choice)
{
    const struct valued_interval *all = intervals->list.items, *best = NULL;
    size_t begun = 0;
    for (size_t limit = intervals->list.count; begun < limit;) {
        size_t middle = begun + (limit - begun) / 2;
        if (all[middle].begin <= point)
            begun = middle + 1;
        else
            limit = middle;
    }
    for (size_t open = begun; open; open = all[open - 1].open_before) {
        const struct valued_interval *interval = &all[open - 1];
        if (point < interval->end &&
            (!best || (interval->value > best->value) == (choice == GREATEST_VALUE)))
            best = interval;
    }
    return best;
}
