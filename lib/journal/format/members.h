/* The ordered members of a group, as ranks of MPI_COMM_WORLD. Evenly spaced ones take no memory. */
#pragma once

#include "base/buffer.h"

/* All zeros is the empty group. */
struct members {
    int32_t count, first, stride;
    int32_t *list;   /* NULL if evenly spaced */
    uint64_t *index; /* for members_find: world rank << 32 | position, sorted */
};

static inline int32_t members_at(const struct members *members, int32_t position)
{
    if (__builtin_expect(!members->list, true))
        return members->first + members->stride * position;
    return members->list[position];
}

struct members members_from(const int32_t *world_ranks, int32_t count);
struct members members_copy(const struct members *members);
/* For members_find. */
int32_t members_search(struct members *members, int32_t world_rank);
uint64_t members_hash(const struct members *members);
void members_encode(const struct members *members, struct buffer *encoded);
/* Fails the cursor unless all lie in a world of that size. */
struct members members_decode(struct cursor *cursor, uint32_t world_size);
void members_free(struct members *members);

/* A world rank's position, or -1. */
static inline int32_t members_find(struct members *members, int32_t world_rank)
{
    if (members->list || members->stride != 1)
        return members_search(members, world_rank);
    uint32_t position = (uint32_t)world_rank - (uint32_t)members->first;
    return position < (uint32_t)members->count ? (int32_t)position : -1;
}
