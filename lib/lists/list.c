/* A block that has changed is packed again when it leaves the cache, and its old bytes lie unused.
 */
#include "lists/list.h"

#include "base/array.h"
#include "workers/workers.h"

static void store_block(struct list *list, const struct cached_block *cached)
{
    if (!list->offsets) {
        list->offsets = allocate(1, sizeof *list->offsets);
        *list->offsets = LIST_OF(struct block_place);
    }
    while (list->offsets->count <= cached->number)
        *(struct block_place *)list_push(list->offsets) = (struct block_place){0};
    *(struct block_place *)list_change(list->offsets, cached->number) =
        block_append(&list->space, cached->records, BLOCK_RECORDS, list->record_size);
}

void list_load_block(struct list *list, struct cached_block *cached, uint64_t number)
{
    if (cached->is_changed)
        store_block(list, cached);
    *cached = (struct cached_block){
        number, cached->records ?: allocate(BLOCK_RECORDS, list->record_size), false};
    if (!list->offsets || number >= list->offsets->count)
        return;
    struct block_place place = *(const struct block_place *)list_at(list->offsets, number);
    if (place.size)
        block_read(&list->space, &place, cached->records, list->record_size);
}

/* Steps that double narrow the range until they outgrow it, and halving does the rest. */
uint64_t list_search(struct list *list, uint64_t first, uint64_t end, int64_t key)
{
    uint64_t probe = list->last_found;
    LOWER(probe, end - 1);
    RAISE(probe, first);
    for (uint64_t step = 1; first < end; step *= step < end - first ? 2 : 1) {
        bool exceeds = *(const int64_t *)list_at(list, probe) > key;
        if (exceeds)
            end = probe;
        else
            first = probe + 1;
        probe = 2 * step > end - first ? first + (end - first) / 2
                : exceeds              ? probe - step
                                       : probe + step;
    }
    return list->last_found = first;
}

void list_free(struct list *list)
{
    if (list->offsets)
        list_free(list->offsets);
    free(list->offsets);
    for (size_t i = 0; i < CACHED_BLOCKS; i++)
        free(list->cache[i].records);
    scratch_free(&list->space);
    *list = (struct list){.record_size = list->record_size};
}

void list_share(struct list *list)
{
    enum { RECORDS_AT_ONCE = 1 << 14 };
    uint64_t count = list->count;
    size_t size = list->record_size;
    workers_share(&count, sizeof count);
    SCOPED char *records = allocate(RECORDS_AT_ONCE, size);
    for (uint64_t first = 0; worker_count() > 1 && first < count; first += RECORDS_AT_ONCE) {
        size_t some = count - first < RECORDS_AT_ONCE ? count - first : RECORDS_AT_ONCE;
        for (size_t i = 0; is_first_worker() && i < some; i++)
            memcpy(records + i * size, list_at(list, first + i), size);
        workers_share(records, some * size);
        for (size_t i = 0; !is_first_worker() && i < some; i++)
            memcpy(list_push(list), records + i * size, size);
    }
}
