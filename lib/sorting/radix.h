/* Sorts records in memory, in time that grows with their number and the bits in which keys differ.
 */
#pragma once

#include "sorting/merge.h"

struct sort_item {
    uint64_t word; /* of the key */
    size_t offset; /* of the record */
};

bool are_in_order(const char *records, size_t count, struct record_shape shape);
/* Leaves the records where they are, and returns an item for each in order. The caller frees it. */
struct sort_item *sort_records(const char *records, size_t count, struct record_shape shape);
