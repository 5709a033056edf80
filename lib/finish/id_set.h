/* A set of ids that lie close together: a bit for each, and nothing for an empty stretch. */
#pragma once

#include "base/hints.h"
#include "base/map.h"

enum { PAGE_IDS = 4096 };

struct id_page {
    uint64_t number, count;
    uint64_t words[PAGE_IDS / 64];
};

/* All zeros is an empty set. */
struct id_set {
    struct map pages;
    struct id_page *recent;
    uint64_t count;
    uint64_t absent_page; /* 1 more than the number of a page that a search did not find, or 0 */
};

void id_set_add(struct id_set *set, uint64_t id);
void id_set_free(struct id_set *set);
/* For id_set_toggle. */
struct id_page *id_set_turn_to_page(struct id_set *set, uint64_t number);
/* For id_set_has: the set must not be empty. */
bool id_set_search(const struct id_set *set, uint64_t id);

static inline bool id_set_has(const struct id_set *set, uint64_t id)
{
    return set->count && set->absent_page != id / PAGE_IDS + 1 && id_set_search(set, id);
}

/* Adds the id or takes it out. Returns whether it was in. */
static inline bool id_set_toggle(struct id_set *set, uint64_t id)
{
    struct id_page *page = set->recent;
    if (UNLIKELY(!page || page->number != id / PAGE_IDS))
        page = id_set_turn_to_page(set, id / PAGE_IDS);
    uint64_t *word = &page->words[id % PAGE_IDS / 64], bit = UINT64_C(1) << id % 64;
    bool was_in = *word & bit;
    *word ^= bit;
    page->count += was_in ? -1 : 1;
    set->count += was_in ? -1 : 1;
    return was_in;
}
