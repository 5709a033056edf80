/* A set of ids that lie close together: a bit for each, and nothing for an empty stretch. */
#pragma once

#include "base/map.h"

/* All zeros is an empty set. */
struct id_set {
    struct map pages;
    struct id_page *recent;
    uint64_t count;
};

/* Adds the id or takes it out. Returns whether it was in. */
bool id_set_toggle(struct id_set *set, uint64_t id);
void id_set_add(struct id_set *set, uint64_t id);
void id_set_free(struct id_set *set);
/* For id_set_has: the set must not be empty. */
bool id_set_search(const struct id_set *set, uint64_t id);

static inline bool id_set_has(const struct id_set *set, uint64_t id)
{
    return set->count && id_set_search(set, id);
}
