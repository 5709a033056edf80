#include "journal/format/members.h"

#include "base/array.h"
#include "base/hash.h"

struct members members_from(const int32_t *world_ranks, int32_t count)
{
    struct members members = {.count = count,
                              .first = count ? world_ranks[0] : 0,
                              .stride = count > 1 ? world_ranks[1] - world_ranks[0] : 1};
    for (int32_t i = 2; i < count && !members.list; i++)
        if (world_ranks[i] - world_ranks[i - 1] != members.stride)
            members.list = memcpy(allocate(count, sizeof *world_ranks), world_ranks,
                                  count * sizeof *world_ranks);
    return members;
}

struct members members_copy(const struct members *members)
{
    if (members->list)
        return members_from(members->list, members->count);
    return (struct members){members->count, members->first, members->stride, NULL, NULL};
}

static int by_world_rank(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a >> 32, *(const uint64_t *)b >> 32);
}

int32_t members_search(struct members *members, int32_t world_rank)
{
    if (world_rank < 0 || !members->count)
        return -1;
    if (!members->list) {
        int32_t distance = world_rank - members->first;
        int32_t position = members->stride == 1 ? distance : distance / members->stride;
        bool found =
            position >= 0 && position < members->count && position * members->stride == distance;
        return found ? position : -1;
    }
    if (!members->index) {
        members->index = allocate(members->count, sizeof *members->index);
        for (int32_t i = 0; i < members->count; i++)
            members->index[i] = (uint64_t)members->list[i] << 32 | i;
        qsort(members->index, members->count, sizeof *members->index, by_world_rank);
    }
    uint64_t key = (uint64_t)world_rank << 32;
    const uint64_t *found =
        bsearch(&key, members->index, members->count, sizeof key, by_world_rank);
    return found ? (int32_t)*found : -1;
}

uint64_t members_hash(const struct members *members)
{
    uint64_t hash = hash_mix(hash_mix(members->count, members->first), members->stride);
    return members->list ? hash_bytes(hash, members->list, members->count * sizeof(int32_t)) : hash;
}

void members_encode(const struct members *members, struct buffer *encoded)
{
    buffer_put_number(encoded, members->count);
    buffer_put_number(encoded, members->list != NULL);
    /* The first and the last say it all for evenly spaced ones. */
    if (!members->list && members->count) {
        buffer_put_number(encoded, members->first);
        buffer_put_number(encoded, members_at(members, members->count - 1));
    }
    for (int32_t i = 0; members->list && i < members->count; i++)
        buffer_put_number(encoded, members->list[i]);
}

static struct members decode_list(struct cursor *cursor, uint64_t count, uint32_t world_size)
{
    if (count > cursor->left) {
        cursor_fail(cursor);
        return (struct members){0};
    }
    int32_t *list = allocate(count, sizeof *list);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t rank = cursor_number(cursor);
        if (rank >= world_size || (i && (int32_t)rank == list[i - 1]))
            cursor_fail(cursor);
        list[i] = (int32_t)rank;
    }
    struct members members = cursor->failed ? (struct members){0} : members_from(list, count);
    free(list);
    return members;
}

struct members members_decode(struct cursor *cursor, uint32_t world_size)
{
    uint64_t count = cursor_number(cursor);
    if (cursor_number(cursor))
        return decode_list(cursor, count, world_size);
    if (!count)
        return (struct members){0};
    uint64_t first = cursor_number(cursor), last = cursor_number(cursor);
    bool in_world = first < world_size && last < world_size && count <= world_size;
    int64_t stride =
        in_world && count > 1 ? ((int64_t)last - (int64_t)first) / (int64_t)(count - 1) : 1;
    if (!in_world || !stride || first + stride * (count - 1) != last) {
        cursor_fail(cursor);
        return (struct members){0};
    }
    return (struct members){count, first, stride, NULL, NULL};
}

void members_free(struct members *members)
{
    free(members->list);
    free(members->index);
    *members = (struct members){0};
}
