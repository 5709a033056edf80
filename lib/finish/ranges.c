#include "finish/ranges.h"

static int by_first(const void *a, const void *b)
{
    return ORDER(((const struct range *)a)->first, ((const struct range *)b)->first);
}

void ranges_tidy(struct ranges *ranges)
{
    ARRAY_SORT(&ranges->list, by_first);
    size_t kept = 0;
    ARRAY_EACH (range, &ranges->list) {
        struct range *previous = kept ? &ranges->list.items[kept - 1] : NULL;
        if (!previous || range->first > previous->last + 1)
            ranges->list.items[kept++] = *range;
        else if (range->last > previous->last)
            previous->last = range->last;
    }
    ranges->list.count = kept;
}

void ranges_add(struct ranges *ranges, uint64_t number)
{
    size_t count = ranges->list.count;
    if (count && ranges->list.items[count - 1].last + 1 == number) {
        ranges->list.items[count - 1].last = number;
        return;
    }
    /* Numbers that come out of order mostly close up, so tidying spares the growth. */
    if (count && count == ranges->list.capacity) {
        ranges_tidy(ranges);
        if (ranges->list.count > count / 2) {
            ranges->list.items = reallocate(ranges->list.items, 2 * count, sizeof(struct range));
            ranges->list.capacity = 2 * count;
        }
    }
    *ARRAY_PUSH(&ranges->list) = (struct range){number, number};
}

static int against_range(const void *number, const void *range)
{
    uint64_t value = *(const uint64_t *)number;
    return value < ((const struct range *)range)->first
               ? -1
               : value > ((const struct range *)range)->last;
}

bool ranges_contain(const struct ranges *ranges, uint64_t number)
{
    return ranges->list.count && bsearch(&number, ranges->list.items, ranges->list.count,
                                         sizeof(struct range), against_range);
}

void ranges_intersect(struct ranges *ranges, const struct ranges *other)
{
    struct ranges both = {0};
    for (size_t i = 0, k = 0; i < ranges->list.count && k < other->list.count;) {
        struct range a = ranges->list.items[i], b = other->list.items[k];
        struct range shared = {a.first > b.first ? a.first : b.first,
                               a.last < b.last ? a.last : b.last};
        if (shared.first <= shared.last)
            *ARRAY_PUSH(&both.list) = shared;
        i += a.last == shared.last;
        k += b.last == shared.last;
    }
    ARRAY_FREE(&ranges->list);
    *ranges = both;
}

void ranges_encode(const struct ranges *ranges, struct buffer *encoded)
{
    buffer_put_number(encoded, ranges->list.count);
    ARRAY_EACH (range, &ranges->list) {
        buffer_put_number(encoded, range->first);
        buffer_put_number(encoded, range->last - range->first);
    }
}

struct ranges ranges_decode(struct cursor *cursor)
{
    struct ranges ranges = {0};
    for (size_t left = cursor_count(cursor); left; left--) {
        uint64_t first = cursor_number(cursor);
        *ARRAY_PUSH(&ranges.list) = (struct range){first, first + cursor_number(cursor)};
    }
    return ranges;
}
