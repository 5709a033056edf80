/* Sets of numbers, such as ranks, tags or a communicator's collectives, written as "0-15,64".
 * All zeros is an empty one; ARRAY_FREE frees it. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

struct rank_range {
    uint64_t first, last;
};

/* Ascending, and no two ranges touch. */
typedef ARRAY(struct rank_range) rank_list;

/* Adds the ranks of a list whose items are parted by commas or blanks. On failure the list is
 * unchanged, and *error gives the accepted form without quoting the text. */
bool rank_list_parse(rank_list *list, const char *text, struct error *error);
/* Takes constant time when numbers are added in ascending order. */
void rank_list_add(rank_list *list, uint64_t first, uint64_t last);
void rank_list_tidy(rank_list *list);
/* Keeps in `list` what is in both. */
void rank_list_intersect(rank_list *list, const rank_list *other);
uint64_t rank_list_size(const rank_list *list);
/* "0-15,64", which the caller frees. Ranges past max_ranges become " and 12 more". */
char *rank_list_format(const rank_list *list, size_t max_ranges);
/* For messages between the ranks of a job, not for files. */
void rank_list_encode(const rank_list *list, struct buffer *encoded);
rank_list rank_list_decode(struct cursor *cursor);

/* These two serve the two below. */
void rank_list_append_range(rank_list *list, uint64_t number);
bool rank_list_search(const rank_list *list, uint64_t number);

/* For many numbers in any order. It stays cheap, but rank_list_tidy must precede any other use. */
static inline void rank_list_append(rank_list *list, uint64_t number)
{
    if (list->count && list->items[list->count - 1].last + 1 == number)
        list->items[list->count - 1].last = number;
    else
        rank_list_append_range(list, number);
}

static inline bool rank_list_contains(const rank_list *list, uint64_t number)
{
    if (list->count == 1)
        return number >= list->items->first && number <= list->items->last;
    return rank_list_search(list, number);
}
