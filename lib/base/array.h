/* A growing array of any type. All zeros is an empty one. */
#pragma once

#include "base/memory.h"

#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

static inline NEVER_NULL void *array_with_room(void *items, size_t count, size_t *capacity,
                                               size_t item_size)
{
    if (!items || count == *capacity) {
        size_t larger = count ? 2 * count : 4;
        items = reallocate(items, larger, item_size);
        *capacity = larger;
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

/* Appends a zeroed item and gives its address, which holds until the next push. */
#define ARRAY_PUSH(array)                                                                          \
    ((array)->items = array_with_room((array)->items, (array)->count, &(array)->capacity,          \
                                      sizeof *(array)->items),                                     \
     &(array)->items[(array)->count++])

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         (item) && (item) < (array)->items + (array)->count; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)

#define ARRAY_FREE(array) (free((array)->items), memset(array, 0, sizeof *(array)))

/* -1, 0 or 1, for comparison functions. `ORDER(...) ?: ORDER(...)` breaks a tie. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Keep the greatest or the least value so far. The arguments may be evaluated twice. */
#define RAISE(variable, value) ((value) > (variable) ? (void)((variable) = (value)) : (void)0)
#define LOWER(variable, value) ((value) < (variable) ? (void)((variable) = (value)) : (void)0)
