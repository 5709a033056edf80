/* Any number of records in bounded memory, used by index. That is cheap near recent places. */
#pragma once

#include "lists/blocks.h"

enum { CACHED_BLOCKS = 16 };

struct cached_block {
    uint64_t number; /* counted from 1 */
    char *records;
    bool is_changed;
};

struct list {
    size_t record_size;
    uint64_t count, last_found;
    struct scratch_space space;
    struct list *offsets; /* of the blocks that have left the cache */
    struct cached_block cache[CACHED_BLOCKS];
};

#define LIST_OF(type) ((struct list){.record_size = sizeof(type)})

void list_load_block(struct list *list, struct cached_block *cached, uint64_t number);

static inline struct cached_block *list_block_of(struct list *list, uint64_t index)
{
    uint64_t number = index / BLOCK_RECORDS + 1;
    struct cached_block *cached = &list->cache[number % CACHED_BLOCKS];
    if (cached->number != number)
        list_load_block(list, cached, number);
    return cached;
}

/* An address that these three give holds while the list is used only within 3,000 records of it. */

static inline const void *list_at(const struct list *list, uint64_t index)
{
    /* Reading changes only the cache. */
    return list_block_of((struct list *)list, index)->records +
           index % BLOCK_RECORDS * list->record_size;
}

static inline void *list_change(struct list *list, uint64_t index)
{
    struct cached_block *cached = list_block_of(list, index);
    cached->is_changed = true;
    return cached->records + index % BLOCK_RECORDS * list->record_size;
}

/* Appends a record for the caller to fill in. Lowering `count` removes records. */
static inline void *list_push(struct list *list)
{
    return list_change(list, list->count++);
}

/* Of the records from `first` up to `end`, which begin with an int64_t in ascending order: the
 * index of the first in which that exceeds `key`, or `end`. It is quick near the last result. */
uint64_t list_search(struct list *list, uint64_t first, uint64_t end, int64_t key);
/* Leaves an empty list that can be used again. */
void list_free(struct list *list);

/* All workers call it. The others, whose lists are empty, get copies of the first one's. */
void list_share(struct list *list);

/* NOLINTBEGIN(bugprone-macro-parentheses): `record` is being declared */
/* `break` does not leave this loop. */
#define LIST_EACH(type, record, list)                                                              \
    for (uint64_t index_ = 0; index_ < (list)->count; index_++)                                    \
        for (const type *record = list_at(list, index_); record; record = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */
