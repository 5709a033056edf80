#include "mpi/persistent.h"

#include "mpi/collectives.h"
#include "mpi/completion.h"

static void make(struct mpi_call *call, enum direction direction, struct comm *comm, int peer,
                 int tag, uint64_t bytes, bool partitioned, const void *variable)
{
    order_lock();
    struct request *request = request_new(direction == SENDING ? REQUEST_SEND : REQUEST_RECEIVE,
                                          SCOPE_NONE, comm, envelope_on(comm, peer, tag));
    request->persistent = request->inactive = true;
    request->fixed_size = partitioned;
    request->bytes = bytes;
    request_set_room(request, intent_size(bytes));
    request_hold_comm(request);
    open_request(call, request, variable);
    order_unlock();
}

void persistent_made(struct mpi_call *call, enum direction direction, MPI_Count count,
                     MPI_Datatype type, int peer, int tag, MPI_Comm comm, const void *variable)
{
    make(call, direction, comm_of(comm), peer, tag, bytes_of(call, count, type), false, variable);
}

/* Partitioned requests match in the order they were made, apart from all other messages, and may be
 * started in any order. So each pair of them gets a communicator of its own. */
void partitioned_made(struct mpi_call *call, enum direction direction, int partitions,
                      MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                      const void *variable)
{
    struct comm *parent = comm_of(comm);
    int32_t own = members_at(&parent->definition.local, parent->rank),
            other = envelope_on(parent, peer, tag).peer;
    int32_t channel[] = {direction == SENDING ? own : other, direction == SENDING ? other : own,
                         tag};
    uint64_t key = hash_bytes(0, channel, sizeof channel);
    /* A rank that sends to itself counts its sends and its receives apart. */
    uint64_t turn = comm_count_creation(parent, hash_mix(key, direction));
    struct comm *own_comm =
        comm_derive(parent, COMM_PLAIN, hash_mix(key, turn), "partitioned transfer", 0);
    make(call, direction, own_comm, peer, tag, partitions * bytes_of(call, count, type), true,
         variable);
    comm_release(own_comm);
}

void start_begins(struct mpi_call *call, int count, const void *requests)
{
    take_requests(call, count, requests);
    call->posts[SENDING].id = number_posts(call, call->taken_count);
    for (int i = 0; i < call->taken_count; i++) {
        const struct request *request = call->taken[i];
        if (request && scope_of(call))
            comm_mention(request->comm);
        if (request && order.piggyback && request->kind == REQUEST_SEND)
            piggyback_send(request->comm, request->envelope, call->return_address);
    }
}

static void start(struct mpi_call *call, struct request *request, uint64_t id)
{
    request->inactive = false;
    if (request->kind == REQUEST_RECEIVE) {
        post_receive(call, request, id);
        if (order.piggyback)
            piggyback_expect(request, (MPI_Request)request->handle);
        return;
    }
    /* This comes first, so that the call does not take its size from one of its requests. */
    bool to_nobody = request->kind == REQUEST_SEND && request->envelope.peer == PEER_NONE;
    if (scope_of(call))
        credit_call(call, SLOT_STARTED, call->ended, to_nobody ? 0 : request->bytes);
    if (request->kind == REQUEST_SEND)
        post_send(call, request, id);
    else
        post_collective(call, request, ++request->comm->collectives, id);
}

void start_ends(struct mpi_call *call, const void *requests)
{
    order_lock();
    /* Receives go last, because their records lie at the call's end and the others' at its start.
     */
    for (int receives = 0; receives < 2; receives++)
        for (int i = 0; i < call->taken_count; i++) {
            struct request *request = call->taken[i];
            if (!request || (request->kind == REQUEST_RECEIVE) != receives)
                continue;
            /* Open MPI gives a buffered send a new handle if its last message has not yet left. */
            request->handle =
                (uintptr_t)request_in(call->binding, request_variable(call->binding, requests, i));
            if (succeeded(call) && request->inactive)
                start(call, request, call->posts[SENDING].id + (is_traced(call) ? i : 0));
            else if (order.piggyback && request->kind == REQUEST_SEND)
                piggyback_retract(request->comm, request->envelope);
        }
    return_requests(call);
}
