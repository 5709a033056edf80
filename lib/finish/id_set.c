#include "finish/id_set.h"

#include "base/memory.h"

/* The recent page stays even when empty, since the next id is likely to be on it. */
struct id_page *id_set_turn_to_page(struct id_set *set, uint64_t number)
{
    struct id_page *recent = set->recent;
    set->absent_page = 0;
    if (!set->pages.key_size)
        set->pages = (struct map)MAP_OF(uint64_t, struct id_page *);
    if (recent && !recent->count) {
        map_remove(&set->pages, &recent->number);
        free(recent);
    }
    struct id_page **page = map_at(&set->pages, &number, NULL);
    if (!*page) {
        *page = allocate(1, sizeof **page);
        (*page)->number = number;
    }
    return set->recent = *page;
}

bool id_set_search(const struct id_set *set, uint64_t id)
{
    uint64_t number = id / PAGE_IDS;
    struct id_page *const *page =
        set->recent->number == number ? &set->recent : map_find(&set->pages, &number);
    if (!page)
        ((struct id_set *)set)->absent_page = number + 1;
    return page && (*page)->words[id % PAGE_IDS / 64] >> id % 64 & 1;
}

void id_set_add(struct id_set *set, uint64_t id)
{
    if (!id_set_has(set, id))
        id_set_toggle(set, id);
}

void id_set_free(struct id_set *set)
{
    for (size_t i = 0; i < set->pages.count; i++)
        free(*(struct id_page **)map_value(&set->pages, i));
    map_free(&set->pages);
    *set = (struct id_set){0};
}
