/* Hooks of collectives. One hook for each shape works out the bytes; docs/archive-format.md has the
 * conventions. None of them reads an argument that MPI ignores. */
#pragma once

#include "mpi/posts.h"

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

static inline void begin_with_root(struct mpi_call *call, enum operation operation,
                                   struct comm *comm, int32_t root, bool persistent)
{
    struct post *post = &call->posts[SENDING];
    use_comm(call, comm);
    call->persistent = persistent;
    call->bytes = call->sent_bytes = call->received_bytes = 0;
    *post = (struct post){{comm->definition.id, root, operation}, comm->collectives += !persistent};
    if (scope_of(call) && !persistent)
        call_intend_first(&call->recorded, SLOT_COLLECTIVE, post->id, post->envelope, 0);
}

static inline bool needs_bytes(const struct mpi_call *call)
{
    return scope_of(call) || call->persistent;
}

static inline void begin_on_handle(struct mpi_call *call, enum operation operation, MPI_Comm comm,
                                   int32_t root, bool persistent)
{
    call->handle = comm;
    begin_with_root(call, operation, comm_of(comm), root, persistent);
    if (with_threads(call) && needs_bytes(call))
        call->loan = lend_comm(call->loan, comm);
}

static inline void collective_begins(struct mpi_call *call, enum operation operation, MPI_Comm comm,
                                     bool persistent)
{
    begin_on_handle(call, operation, comm, PEER_NONE, persistent);
}

/* For a root that is no rank. Shows it if MPI must refuse it. */
void intend_root(struct ring *ring, const struct comm *comm, int root);

static inline void rooted_begins(struct mpi_call *call, enum operation operation, MPI_Comm comm,
                                 int root, bool persistent)
{
    call->root = root;
    begin_on_handle(call, operation, comm,
                    root == MPI_ROOT ? PEER_ROOT
                    : root >= 0      ? root
                                     : PEER_ANY,
                    persistent);
    if (scope_of(call) && UNLIKELY(!is_peer(call->comm, root)))
        intend_root(call->recorded.ring, call->comm, root);
}

/* For a count that MPI does not ignore. */
static inline void check_count(struct mpi_call *call, MPI_Count count)
{
    if (scope_of(call) && UNLIKELY(count < 0))
        ring_put_intent(call->recorded.ring, bad_argument_slot(ARGUMENT_COUNT, count, 0));
}

static inline void reduced_by_all(struct mpi_call *call, bool in_place, MPI_Count count,
                                  MPI_Datatype type)
{
    if (!needs_bytes(call))
        return;
    int peers = LIKELY(call->comm != &unknown_comm)
                    ? call->comm->peers.count
                    : lent_shape(call->loan, call->handle, false).peers;
    call->bytes = bytes_of(call, count, type);
    call->sent_bytes = call->received_bytes = (peers - in_place) * call->bytes;
}

void from_root(struct mpi_call *call, struct blocks sent, bool in_place, struct blocks received);
void to_root(struct mpi_call *call, bool in_place, struct blocks sent, struct blocks received);
void gathered_by_all(struct mpi_call *call, bool in_place, struct blocks sent,
                     struct blocks received);
void all_to_all(struct mpi_call *call, bool in_place, struct blocks sent, struct blocks received);
void reduced_and_scattered(struct mpi_call *call, bool in_place, struct blocks blocks);
void scanned(struct mpi_call *call, bool with_own_block, MPI_Count count, MPI_Datatype type);
void with_neighbours(struct mpi_call *call, struct blocks sent, struct blocks received);

/* Hold the order's lock. */
void post_collective(struct mpi_call *call, struct request *request, uint64_t number, uint64_t id);
void collective_request_made(struct mpi_call *call, const void *variable);

/* `variable` is NULL for a blocking call. */
static inline void collective_ends(struct mpi_call *call, const void *variable)
{
    const struct post *post = &call->posts[SENDING];
    if (variable) {
        struct mpi_call copy = *call;
        collective_request_made(&copy, variable);
        return;
    }
    if (!scope_of(call))
        return;
    call_add(&call->recorded, SLOT_COLLECTIVE, post->id, post->envelope, call->bytes);
    /* A block to and from every peer is so common that it goes without saying. */
    uint64_t usual = call->comm->peers.count * call->bytes;
    if (is_traced(call) && (call->sent_bytes != usual || call->received_bytes != usual))
        ring_put(call->recorded.ring,
                 plain_slot(SLOT_TRANSFER, SCOPE_TRACE, 0, call->sent_bytes, call->received_bytes));
}

void collective_failed(struct comm *comm, uint64_t number, int result);

/* Whether the error means that the call took no part in its collective. */
bool is_refusal(int result);

static inline void check_collective(struct mpi_call *call)
{
    if (!succeeded(call) && !call->persistent && call->comm != &unknown_comm)
        collective_failed(call->comm, call->posts[SENDING].id, call->result);
}
