/* Packs a long table for the page, which unpacks each column into a typed array (page/data.js).
 * A column is the base64 of its differences from row to row, as buffer_put_number writes them:
 * 2d for d > 0, -2d - 1 for d < 0, and for a run of equal rows 0 and then their number. */
#pragma once

#include "lists/sorted.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

/* An int64_t member of the rows' structure. */
struct packed_column {
    const char *name;
    size_t offset;
};

/* The columns end with {0}. Returns a new {"rows": count, "columns": {name: text}}. */
json_t *pack_table(const void *rows, size_t count, size_t row_size,
                   const struct packed_column *columns);

/* The same, for rows that come in the order of a sorted list, which it empties. If there are
 * `more_columns`, it adds "byPath": {name: text}, whose differences are from the last row of the
 * same path, since a path tends to repeat itself. The member at `path_offset` holds small numbers
 * from 0. */
json_t *pack_sorted(struct sorted_list *rows, const struct packed_column *columns,
                    const struct packed_column *more_columns, size_t path_offset);

#define PACK_ARRAY(array, columns)                                                                 \
    pack_table((array)->items, (array)->count, sizeof *(array)->items, columns)

/* The page has -1 for TRACE_NONE and the like. */
static inline int64_t index_or_none(uint32_t index)
{
    return index == UINT32_MAX ? -1 : (int64_t)index;
}
