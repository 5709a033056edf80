#include "base/rank_list.h"

#include <inttypes.h>
#include <stdio.h>

#define BLANKS " \t\r\n"

/* The number of ranges that end below a number. */
static size_t ranges_below(const rank_list *list, uint64_t number)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rank_list_add(rank_list *list, uint64_t first, uint64_t last)
{
    size_t begin = ranges_below(list, first ? first - 1 : 0), end = begin;
    for (; end < list->count && list->items[end].first <= last + 1; end++) {
        LOWER(first, list->items[end].first);
        RAISE(last, list->items[end].last);
    }
    size_t following = list->count - end;
    (void)ARRAY_PUSH(list);
    memmove(list->items + begin + 1, list->items + end, following * sizeof *list->items);
    list->items[begin] = (struct rank_range){first, last};
    list->count = begin + 1 + following;
}

static int by_first(const void *a, const void *b)
{
    return ORDER(((const struct rank_range *)a)->first, ((const struct rank_range *)b)->first);
}

void rank_list_tidy(rank_list *list)
{
    if (list->count < 2)
        return;
    ARRAY_SORT(list, by_first);
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        rank_list_add(list, list->items[i].first, list->items[i].last);
}

/* Finishing keeps a list for each communicator, and most have one range. */
static struct rank_range *push_range(rank_list *list)
{
    if (!list->items) {
        list->items = allocate(1, sizeof *list->items);
        list->capacity = 1;
    }
    return ARRAY_PUSH(list);
}

void rank_list_append_range(rank_list *list, uint64_t number)
{
    size_t count = list->count;
    /* Numbers that come out of order mostly close up, so tidying spares the growth. */
    if (count && count == list->capacity) {
        rank_list_tidy(list);
        if (list->count > count / 2) {
            list->items = reallocate(list->items, 2 * count, sizeof *list->items);
            list->capacity = 2 * count;
        }
    }
    *push_range(list) = (struct rank_range){number, number};
}

bool rank_list_search(const rank_list *list, uint64_t number)
{
    size_t index = ranges_below(list, number);
    return index < list->count && list->items[index].first <= number;
}

void rank_list_intersect(rank_list *list, const rank_list *other)
{
    rank_list both = {0};
    for (size_t i = 0, k = 0; i < list->count && k < other->count;) {
        struct rank_range a = list->items[i], b = other->items[k];
        struct rank_range shared = {a.first > b.first ? a.first : b.first,
                                    a.last < b.last ? a.last : b.last};
        if (shared.first <= shared.last)
            *ARRAY_PUSH(&both) = shared;
        i += a.last == shared.last;
        k += b.last == shared.last;
    }
    ARRAY_FREE(list);
    *list = both;
}

uint64_t rank_list_size(const rank_list *list)
{
    uint64_t size = 0;
    ARRAY_EACH (range, list)
        size += range->last - range->first + 1;
    return size;
}

static bool take_rank(const char **text, uint64_t *rank)
{
    *text += strspn(*text, BLANKS);
    if (**text < '0' || **text > '9')
        return false;
    char *end;
    unsigned long long number = strtoull(*text, &end, 10);
    *text = end + strspn(end, BLANKS);
    *rank = number;
    return number <= INT32_MAX;
}

static bool take_range(const char **text, struct rank_range *range)
{
    if (!take_rank(text, &range->first))
        return false;
    range->last = range->first;
    if (**text == '-') {
        ++*text;
        if (!take_rank(text, &range->last))
            return false;
    }
    *text += strspn(*text, "," BLANKS);
    return range->first <= range->last;
}

bool rank_list_parse(rank_list *list, const char *text, struct error *error)
{
    struct rank_range range;
    const char *rest = text;
    do {
        if (!take_range(&rest, &range))
            return fail(error, "expected ranks and rising ranges, such as 0-15,64");
    } while (*rest);
    while (*text && take_range(&text, &range))
        rank_list_add(list, range.first, range.last);
    return true;
}

char *rank_list_format(const rank_list *list, size_t max_ranges)
{
    struct buffer text = {0};
    char part[48];
    uint64_t left = rank_list_size(list);
    for (size_t i = 0; i < list->count && i < max_ranges; i++) {
        struct rank_range range = list->items[i];
        buffer_append(&text, part, sprintf(part, "%s%" PRIu64, i ? "," : "", range.first));
        if (range.last > range.first)
            buffer_append(&text, part, sprintf(part, "-%" PRIu64, range.last));
        left -= range.last - range.first + 1;
    }
    if (left)
        buffer_append(&text, part, sprintf(part, " and %" PRIu64 " more", left));
    buffer_append(&text, "", 1);
    return text.bytes;
}

void rank_list_encode(const rank_list *list, struct buffer *encoded)
{
    buffer_put_bytes(encoded, list->items, list->count * sizeof *list->items);
}

rank_list rank_list_decode(struct cursor *cursor)
{
    rank_list list = {0};
    for (struct cursor ranges = cursor_bytes(cursor); ranges.left;)
        cursor_read(&ranges, push_range(&list), sizeof *list.items);
    return list;
}
