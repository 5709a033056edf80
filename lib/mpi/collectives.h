/* Hooks of collectives. */
#pragma once

#include "mpi/collective_bytes.h"
#include "mpi/posts.h"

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
