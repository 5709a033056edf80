#include "mpi/collectives.h"

int asked_peer_count(MPI_Comm comm)
{
    int inter, count;
    PMPI_Comm_test_inter(comm, &inter);
    (inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &count);
    return count;
}

struct shape {
    int rank, size, peers;
    bool inter;
};

/* Asked, not remembered: these numbers say how far the program's arrays may be read. */
static struct shape shape_of(const struct mpi_call *call)
{
    struct shape shape;
    int inter;
    PMPI_Comm_test_inter(call->handle, &inter);
    PMPI_Comm_rank(call->handle, &shape.rank);
    PMPI_Comm_size(call->handle, &shape.size);
    shape.inter = inter;
    shape.peers = inter ? asked_peer_count(call->handle) : shape.size;
    return shape;
}

static uint64_t block_at(const struct mpi_call *call, const struct blocks *blocks, int index)
{
    MPI_Count count = !blocks->count_size ? blocks->count
                      : blocks->count_size == sizeof(int)
                          ? ((const int *)blocks->counts)[index]
                          : ((const MPI_Count *)blocks->counts)[index];
    if (!count)
        return 0;
    return bytes_of(count,
                    blocks->types ? type_at(call->binding, blocks->types, index) : blocks->type);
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
    call->bytes = bytes_of(count, type);
    call->sent_bytes = (shape.size - shape.rank - 1 + with_own_block) * call->bytes;
    call->received_bytes = (shape.rank + with_own_block) * call->bytes;
}

/* At the edge of a grid a neighbour is MPI_PROC_NULL, and its block stays where it is. */
static uint64_t grid_total(const struct mpi_call *call, const struct blocks *blocks)
{
    int dimensions, neighbours[2];
    uint64_t total = 0;
    PMPI_Cartdim_get(call->handle, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        PMPI_Cart_shift(call->handle, dimension, 1, &neighbours[0], &neighbours[1]);
        for (int side = 0; side < 2; side++)
            total += neighbours[side] == MPI_PROC_NULL
                         ? 0
                         : block_at(call, blocks, 2 * dimension + side);
    }
    return total;
}

void with_neighbours(struct mpi_call *call, struct blocks sent, struct blocks received)
{
    if (!needs_bytes(call))
        return;
    int topology, sources = 0, destinations = 0, weighted;
    PMPI_Topo_test(call->handle, &topology);
    if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(call->handle, shape_of(call).rank, &sources);
        destinations = sources;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(call->handle, &sources, &destinations, &weighted);
    }
    bool grid = topology == MPI_CART;
    call->sent_bytes = grid ? grid_total(call, &sent) : blocks_total(call, &sent, destinations);
    call->received_bytes =
        grid ? grid_total(call, &received) : blocks_total(call, &received, sources);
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
    else
        comm->collectives = post.id;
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
