/* Hooks that work out a collective's bytes; docs/archive-format.md has the conventions. None of
 * them reads an argument that MPI ignores. */
#pragma once

#include "mpi/mpi_call.h"

/* One block for each rank. */
struct blocks {
    MPI_Count count;
    const void *counts; /* NULL if all have `count` */
    size_t count_size;
    MPI_Datatype type;
    const void *types; /* NULL if all have `type` */
};

#define SAME(count_, type_) ((struct blocks){.count = (count_), .type = (type_)})
#define VARYING(counts_, type_)                                                                    \
    ((struct blocks){.counts = (counts_), .count_size = sizeof *(counts_), .type = (type_)})
#define TYPED(counts_, types_)                                                                     \
    ((struct blocks){.counts = (counts_), .count_size = sizeof *(counts_), .types = (types_)})
#define NOTHING SAME(0, MPI_BYTE)
#define IN_PLACE(buffer) is_in_place(call.binding, buffer)

static inline bool needs_bytes(const struct mpi_call *call)
{
    return scope_of(call) || call->persistent;
}

/* What is remembered of a communicator is stale if its handle was freed and used again unseen. So
 * MPI is asked wherever the shape decides which of the program's arguments may be read. */
static inline struct shape shape_of(const struct mpi_call *call, bool is_safe_if_stale)
{
    const struct comm *comm = call->comm;
    if (!is_safe_if_stale || UNLIKELY(comm == &unknown_comm))
        return lent_shape(call->loan, call->handle, false);
    return (struct shape){.rank = comm->rank,
                          .size = comm->definition.local.count,
                          .peers = comm->peers.count,
                          .inter = comm->definition.remote.count};
}

static inline uint64_t block_at(const struct mpi_call *call, const struct blocks *blocks, int index)
{
    MPI_Count count = !blocks->count_size ? blocks->count
                      : blocks->count_size == sizeof(int)
                          ? ((const int *)blocks->counts)[index]
                          : ((const MPI_Count *)blocks->counts)[index];
    if (count && blocks->types)
        return count * lent_type_size_at(call->loan, call->binding, blocks->types, index);
    return count ? bytes_of(call, count, blocks->type) : 0;
}

static inline uint64_t blocks_total(const struct mpi_call *call, const struct blocks *blocks,
                                    int count)
{
    if (!blocks->count_size)
        return count ? count * block_at(call, blocks, 0) : 0;
    uint64_t total = 0;
    for (int i = 0; i < count; i++)
        total += block_at(call, blocks, i);
    return total;
}

/* `all` is the root's block for each rank, and `own` a rank's one block. */
static inline void rooted(struct mpi_call *call, const struct blocks *all, bool in_place,
                          const struct blocks *own, uint64_t *root_bytes, uint64_t *own_bytes)
{
    if (!needs_bytes(call))
        return;
    /* One of the two blocks counts on every such rank, so if they are equal both are valid. */
    struct shape shape =
        shape_of(call, call->root >= 0 && !all->count_size && all->type == own->type);
    bool is_root = shape.inter ? call->root == MPI_ROOT : call->root == shape.rank;
    if (is_root) {
        *root_bytes = blocks_total(call, all, shape.peers);
        call->bytes = shape.inter && all->count_size
                          ? *root_bytes
                          : block_at(call, all, shape.inter ? 0 : shape.rank);
    }
    if (is_root && !shape.inter && in_place)
        *root_bytes -= call->bytes;
    else if (!shape.inter || call->root >= 0)
        *own_bytes = call->bytes = block_at(call, own, 0);
}

static inline void from_root(struct mpi_call *call, struct blocks sent, bool in_place,
                             struct blocks received)
{
    rooted(call, &sent, in_place, &received, &call->sent_bytes, &call->received_bytes);
}

static inline void to_root(struct mpi_call *call, bool in_place, struct blocks sent,
                           struct blocks received)
{
    rooted(call, &received, in_place, &sent, &call->received_bytes, &call->sent_bytes);
}

static inline void gathered_by_all(struct mpi_call *call, bool in_place, struct blocks sent,
                                   struct blocks received)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call, !received.count_size);
    call->bytes = in_place ? block_at(call, &received, shape.rank) : block_at(call, &sent, 0);
    call->sent_bytes = (shape.peers - in_place) * call->bytes;
    call->received_bytes = blocks_total(call, &received, shape.peers) - in_place * call->bytes;
}

static inline void all_to_all(struct mpi_call *call, bool in_place, struct blocks sent,
                              struct blocks received)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call, !received.count_size);
    const struct blocks *out = in_place ? &received : &sent;
    uint64_t kept = in_place ? block_at(call, &received, shape.rank) : 0;
    call->sent_bytes = blocks_total(call, out, shape.peers) - kept;
    call->received_bytes = blocks_total(call, &received, shape.peers) - kept;
    call->bytes = out->count_size ? call->sent_bytes : block_at(call, out, 0);
}

static inline void reduced_and_scattered(struct mpi_call *call, bool in_place, struct blocks blocks)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call, !blocks.count_size);
    call->bytes = block_at(call, &blocks, shape.rank);
    call->sent_bytes = blocks_total(call, &blocks, shape.size) - in_place * call->bytes;
    call->received_bytes = (shape.peers - in_place) * call->bytes;
}

static inline void scanned(struct mpi_call *call, bool with_own_block, MPI_Count count,
                           MPI_Datatype type)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call, true);
    call->bytes = bytes_of(call, count, type);
    call->sent_bytes = (shape.size - shape.rank - 1 + with_own_block) * call->bytes;
    call->received_bytes = (shape.rank + with_own_block) * call->bytes;
}

static inline void reduced_by_all(struct mpi_call *call, bool in_place, MPI_Count count,
                                  MPI_Datatype type)
{
    if (!needs_bytes(call))
        return;
    call->bytes = bytes_of(call, count, type);
    call->sent_bytes = call->received_bytes = (shape_of(call, true).peers - in_place) * call->bytes;
}

void with_neighbours(struct mpi_call *call, struct blocks sent, struct blocks received);
