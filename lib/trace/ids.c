#include "trace/reader.h"

enum { SMALL_ID_LIMIT = 1 << 18 };

void ids_set(struct ids *ids, uint64_t id, uint32_t index)
{
    if (id < SMALL_ID_LIMIT) {
        while (ids->small.count <= id)
            *ARRAY_PUSH(&ids->small) = TRACE_NONE;
        ids->small.items[id] = index;
        return;
    }
    if (!ids->large.key_size)
        ids->large = (struct map)MAP_OF(uint64_t, uint32_t);
    *(uint32_t *)map_at(&ids->large, &id, NULL) = index;
}

uint32_t ids_find_large(const struct ids *ids, uint64_t id)
{
    const uint32_t *index = map_find(&ids->large, &id);
    return index ? *index : TRACE_NONE;
}

void ids_free(struct ids *ids)
{
    ARRAY_FREE(&ids->small);
    map_free(&ids->large);
}
