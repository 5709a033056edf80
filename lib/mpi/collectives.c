#include "mpi/collectives.h"

static struct shape shape_of(const struct mpi_call *call)
{
    return lent_shape(call->loan, call->handle, false);
}

static uint64_t block_at(const struct mpi_call *call, const struct blocks *blocks, int index)
{
    MPI_Count count = !blocks->count_size ? blocks->count
                      : blocks->count_size == sizeof(int)
                          ? ((const int *)blocks->counts)[index]
                          : ((const MPI_Count *)blocks->counts)[index];
    if (count && blocks->types)
        return count * lent_type_size_at(call->loan, call->binding, blocks->types, index);
    return count ? bytes_of(call, count, blocks->type) : 0;
}

static uint64_t blocks_total(const struct mpi_call *call, const struct blocks *blocks, int count)
{
    if (!blocks->count_size)
        return count ? count * block_at(call, blocks, 0) : 0;
    uint64_t total = 0;
    for (int i = 0; i < count; i++)
        total += block_at(call, blocks, i);
    return total;
}

/* `all` is the root's block for each rank, and `own` a rank's one block. */
static void rooted(struct mpi_call *call, const struct blocks *all, bool in_place,
                   const struct blocks *own, uint64_t *root_bytes, uint64_t *own_bytes)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call);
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

void from_root(struct mpi_call *call, struct blocks sent, bool in_place, struct blocks received)
{
    rooted(call, &sent, in_place, &received, &call->sent_bytes, &call->received_bytes);
}

void to_root(struct mpi_call *call, bool in_place, struct blocks sent, struct blocks received)
{
    rooted(call, &received, in_place, &sent, &call->received_bytes, &call->sent_bytes);
}

void gathered_by_all(struct mpi_call *call, bool in_place, struct blocks sent,
                     struct blocks received)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call);
    call->bytes = in_place ? block_at(call, &received, shape.rank) : block_at(call, &sent, 0);
    call->sent_bytes = (shape.peers - in_place) * call->bytes;
    call->received_bytes = blocks_total(call, &received, shape.peers) - in_place * call->bytes;
}

void all_to_all(struct mpi_call *call, bool in_place, struct blocks sent, struct blocks received)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call);
    const struct blocks *out = in_place ? &received : &sent;
    uint64_t kept = in_place ? block_at(call, &received, shape.rank) : 0;
    call->sent_bytes = blocks_total(call, out, shape.peers) - kept;
    call->received_bytes = blocks_total(call, &received, shape.peers) - kept;
    call->bytes = out->count_size ? call->sent_bytes : block_at(call, out, 0);
}

void reduced_and_scattered(struct mpi_call *call, bool in_place, struct blocks blocks)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call);
    call->bytes = block_at(call, &blocks, shape.rank);
    call->sent_bytes = blocks_total(call, &blocks, shape.size) - in_place * call->bytes;
    call->received_bytes = (shape.peers - in_place) * call->bytes;
}

void scanned(struct mpi_call *call, bool with_own_block, MPI_Count count, MPI_Datatype type)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = shape_of(call);
    call->bytes = bytes_of(call, count, type);
    call->sent_bytes = (shape.size - shape.rank - 1 + with_own_block) * call->bytes;
    call->received_bytes = (shape.rank + with_own_block) * call->bytes;
}

/* The block of an absent neighbour stays where it is. */
static uint64_t neighbours_total(const struct mpi_call *call, const struct blocks *blocks,
                                 const struct shape *shape, int count)
{
    uint64_t total = 0;
    size_t absent = 0;
    for (int i = 0; i < count; i++)
        if (absent < shape->absent.count && shape->absent.items[absent] == i)
            absent++;
        else
            total += block_at(call, blocks, i);
    return total;
}

void with_neighbours(struct mpi_call *call, struct blocks sent, struct blocks received)
{
    if (!needs_bytes(call))
        return;
    struct shape shape = lent_shape(call->loan, call->handle, true);
    call->sent_bytes = neighbours_total(call, &sent, &shape, shape.destinations);
    call->received_bytes = neighbours_total(call, &received, &shape, shape.sources);
    shape_free(&shape);
    call->bytes =
        sent.count_size || !call->sent_bytes ? call->sent_bytes : block_at(call, &sent, 0);
}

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
