/* A hash map with keys and values of a fixed size. Keys are compared as bytes, so they must have
 * no padding. Entries are numbered from 0 in the order added, until one is removed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    uint32_t key_size, value_size;
    size_t count, bucket_count;
    uint32_t *buckets; /* an entry's number plus 1 */
    char *entries;
};

#define MAP_OF(key_type, value_type)                                                               \
    {                                                                                              \
        .key_size = sizeof(key_type), .value_size = sizeof(value_type)                             \
    }

/* The value for a key, added as zeros if it is new; `added` may be NULL.
 * Addresses of keys and values hold until a removal, or an addition that changes bucket_count. */
void *map_at(struct map *map, const void *key, bool *added) __attribute__((returns_nonnull));
/* NULL if absent. */
void *map_find(const struct map *map, const void *key);
/* The last entry takes the removed one's number. */
void map_remove(struct map *map, const void *key);
void *map_key(const struct map *map, size_t number);
void *map_value(const struct map *map, size_t number);
size_t map_number(const struct map *map, const void *value);
/* Leaves an empty map that can be used again. */
void map_free(struct map *map);
