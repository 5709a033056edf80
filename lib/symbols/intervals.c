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

size_t intervals_count_before(const struct intervals *intervals, uint64_t point)
{
    size_t count = 0;
    for (size_t limit = intervals->list.count; count < limit;) {
        size_t middle = count + (limit - count) / 2;
        if (intervals->list.items[middle].begin < point)
            count = middle + 1;
        else
            limit = middle;
    }
    return count;
}

const struct valued_interval *intervals_find(const struct intervals *intervals, uint64_t point,
                                             enum interval_choice choice)
{
    const struct valued_interval *all = intervals->list.items, *best = NULL;
    for (size_t open = intervals_count_before(intervals, point + 1); open;
         open = all[open - 1].open_before) {
        const struct valued_interval *interval = &all[open - 1];
        if (point < interval->end &&
            (!best || (interval->value > best->value) == (choice == GREATEST_VALUE)))
            best = interval;
    }
    return best;
}
