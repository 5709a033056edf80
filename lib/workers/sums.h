/* Adds up what each worker has found. All workers call these. The order of the parts is not fixed,
 * so it must not matter to the sum: add integers, and break ties. */
#pragma once

#include "base/map.h"

/* Where it is NULL, the values are made of 64-bit integers, which are added one by one. */
typedef void part_adder(void *sum, const void *part);

/* Every worker gets the sums, item by item. */
void sum_everywhere(void *items, size_t count, size_t item_size, part_adder *add);
/* The first worker's map gets the sum for each key, and is then in order of the keys, taken as
 * uint32_t. The others' maps are emptied. */
void sum_on_first(struct map *map, part_adder *add);
/* Gives the other workers the first one's map. */
void share_map(struct map *map);
/* Gives every worker the items from `first` up to `end` of each other. */
void share_parts(void *items, size_t count, size_t item_size, size_t first, size_t end);
