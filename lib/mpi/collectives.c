#include "mpi/collectives.h"

void post_collective(struct mpi_call *call, struct request *request, uint64_t number, uint64_t id)
{
    request->scope = scope_of(call);
    request->id = number;
    request->transfer =
        plain_slot(SLOT_TRANSFER, SCOPE_TRACE, id, request->transfer.a, request->transfer.b);
    if (scope_of(call))
        call_add(&call->recorded, SLOT_ICOLLECTIVE, number, request->envelope, request->bytes);
    if (is_traced(call))
        ring_put(call->recorded.ring, request->transfer);
}

void collective_request_made(struct mpi_call *call, const void *variable)
{
    struct comm *comm = call->comm;
    struct post post = call->posts[SENDING];
    /* Ranks may start persistent collectives in different orders, so each has an order of its own.
     */
    if (call->persistent)
        comm = comm_derive(comm, COMM_PLAIN, ++comm->children, "persistent collective", 0);
    post.envelope.comm = comm->definition.id;
    order_lock();
    struct request *request = request_new(REQUEST_COLLECTIVE, SCOPE_NONE, comm, post.envelope);
    request->persistent = request->inactive = request->holds_comm = call->persistent;
    request->bytes = call->bytes;
    request->transfer = (struct slot){0, call->sent_bytes, call->received_bytes};
    if (!call->persistent)
        post_collective(call, request, post.id, is_traced(call) ? ++order.last_id : 0);
    open_request(call, request, variable);
    order_unlock();
}

void intend_root(struct ring *ring, const struct comm *comm, int root)
{
    bool may_be_inter = comm == &unknown_comm || comm->definition.remote.count;
    if (!may_be_inter || (root != MPI_ROOT && root != MPI_PROC_NULL))
        ring_put_intent(ring, bad_argument_slot(ARGUMENT_ROOT, root, known_peer_count(comm)));
}

/* MPI checks the arguments before it talks to anyone. Any other error may strike one member of a
 * collective that the others complete. */
bool is_refusal(int result)
{
    static const int classes[] = {MPI_ERR_ARG,  MPI_ERR_BUFFER,   MPI_ERR_COMM,    MPI_ERR_COUNT,
                                  MPI_ERR_TYPE, MPI_ERR_OP,       MPI_ERR_ROOT,    MPI_ERR_RANK,
                                  MPI_ERR_WIN,  MPI_ERR_TOPOLOGY, MPI_ERR_REQUEST, MPI_ERR_ASSERT,
                                  MPI_ERR_FILE, MPI_ERR_RMA_SYNC};
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(result, &class);
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (class == classes[i])
            return true;
    return false;
}

void collective_failed(struct comm *comm, uint64_t number, int result)
{
    if (!comm->first_failed)
        comm->first_failed = number;
    if (!is_refusal(result))
        return;
    comm->collectives--;
    comm->refusals = (uint32_t)hash_mix(comm->refusals, number) | 1;
    comm_mention(comm);
    comm_tell_collectives(comm, false);
}
