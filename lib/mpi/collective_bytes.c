#include "mpi/collective_bytes.h"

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
