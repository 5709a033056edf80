#include "mpi/p2p.h"

#include "mpi/completion.h"

bool took_its_message(int result)
{
    int class;
    return PMPI_Error_class(result, &class) == MPI_SUCCESS && class == MPI_ERR_TRUNCATE;
}

void post_receive_outside(struct mpi_call *call, struct request *request)
{
    request->id = order_number_posts(1);
    call_add_slot(&call->recorded,
                  part_slot(SLOT_IRECV, SCOPE_NONE, request->id, request->envelope, 0));
}

/* A truncated message gets no arrow, but it has used up its place. */
void receive_failed(struct mpi_call *call)
{
    struct post post = call->posts[RECEIVING];
    if (!took_its_message(call->result))
        return;
    /* On an error the Fortran bindings do not pass the status on. */
    if (is_wildcard(post.envelope) && call->binding == BINDING_C) {
        struct outcome outcome = outcome_at(call->statuses, 0);
        post.envelope = arrived_on(call->comm, post.envelope, &outcome);
    }
    order_lock();
    if (is_wildcard(post.envelope))
        call_add_slot(&call->recorded, part_slot(SLOT_IRECV, SCOPE_NONE,
                                                 is_traced(call) ? post.id : order_number_posts(1),
                                                 post.envelope, 0));
    else
        count_outside(call, RECEIVING, post.envelope, span_of(call, post.id));
    order_unlock();
    if (order.piggyback)
        piggyback_received(call->comm, post.envelope);
}

void sendrecv_begins(struct mpi_call *call, int dest, int send_tag, int source, int tag,
                     MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    uint64_t id = number_posts(call, 2);
    post_begins(call, SLOT_RECV, &call->posts[RECEIVING], source, tag, id + is_traced(call));
    post_begins(call, SLOT_SEND, &call->posts[SENDING], dest, send_tag, id);
    call->needs_statuses = true;
    if (order.piggyback)
        piggyback_send(call->comm, call->posts[SENDING].envelope, call->return_address);
}

void sendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type)
{
    int result = call->result;
    if (!succeeded(call) && took_its_message(result))
        call->result = MPI_SUCCESS;
    send_ends(call, count, type);
    call->result = result;
    receive_ends(call);
}

void isendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type, const void *variable)
{
    if (send_failed(call))
        return;
    uint64_t bytes = bytes_of(count, type);
    order_lock();
    struct request *send = request_new(REQUEST_SEND, 0, call->comm, call->posts[SENDING].envelope);
    struct request *receive =
        request_new(REQUEST_RECEIVE, 0, call->comm, call->posts[RECEIVING].envelope);
    send->bytes = bytes;
    send->second = receive;
    receive->bytes = UNKNOWN_BYTES;
    post_send(call, send, call->posts[SENDING].id);
    post_receive(call, receive, call->posts[RECEIVING].id);
    /* As with Sendrecv, the call's size is that of its send. */
    receive->post.head = 0;
    open_request(call, send, variable);
    order_unlock();
    if (order.piggyback)
        piggyback_expect(receive, MPI_REQUEST_NULL);
}

void probe_begins(struct mpi_call *call, int source, int tag, MPI_Comm comm)
{
    if (!scope_of(call))
        return;
    use_comm(call, comm_of(comm));
    post_begins(call, SLOT_PROBED, &call->posts[RECEIVING], source, tag, 0);
    call->needs_statuses = is_traced(call);
}

void probe_ends(struct mpi_call *call, const int *flag)
{
    if (!is_traced(call) || (flag && !*flag))
        return;
    struct outcome outcome = outcome_at(call->statuses, 0);
    call_add(&call->recorded, SLOT_PROBED, 0,
             arrived_on(call->comm, call->posts[RECEIVING].envelope, &outcome), outcome.bytes);
}

/* A matched probe is where its receive takes its place in the order. */
void matched_probe_begins(struct mpi_call *call, int source, int tag, MPI_Comm comm)
{
    receive_begins(call, SLOT_RECV, source, tag, comm);
    call->needs_statuses = true;
}

void matched_probe_ends(struct mpi_call *call, const int *flag, const void *message)
{
    if (flag && !*flag)
        return;
    struct outcome outcome = outcome_at(call->statuses, 0);
    struct post post = call->posts[RECEIVING];
    order_lock();
    struct request *request = request_new(REQUEST_RECEIVE, 0, call->comm,
                                          arrived_on(call->comm, post.envelope, &outcome));
    post_receive(call, request, post.id);
    request->fixed_size = true;
    request->bytes = outcome.bytes;
    request->post.head = 0;
    request_put(&matched_messages, request, (uintptr_t)message_in(call->binding, message), message);
    order_unlock();
    if (order.piggyback)
        piggyback_expect(request, MPI_REQUEST_NULL);
}

void matched_receive_begins(struct mpi_call *call, const void *message)
{
    order_lock();
    struct request *request =
        message ? request_take(&matched_messages, (uintptr_t)message_in(call->binding, message),
                               message)
                : NULL;
    order_unlock();
    call->room->taken[0] = request;
    call->taken = call->room->taken;
    call->taken_count = 1;
    if (request && scope_of(call))
        intend_request(call, request);
}

static struct request *matched_request(struct mpi_call *call, bool consumed)
{
    struct request *request = call->taken[0];
    if (request && !consumed) {
        order_lock();
        request_put_back(&matched_messages, request);
        order_unlock();
        return NULL;
    }
    if (request && succeeded(call) && scope_of(call))
        call_add(&call->recorded, SLOT_VOLUME, 0, (struct envelope){0}, request->bytes);
    return request;
}

void matched_receive_ends(struct mpi_call *call)
{
    struct request *request =
        matched_request(call, succeeded(call) || took_its_message(call->result));
    if (!request)
        return;
    order_lock();
    complete_request(call, request, 0, 0, succeeded(call) ? COMPLETED : FAILED);
    order_unlock();
    if (order.piggyback)
        piggyback_answer();
}

void matched_irecv_ends(struct mpi_call *call, const void *variable)
{
    struct request *request = matched_request(call, succeeded(call));
    if (!request)
        return;
    order_lock();
    open_request(call, request, variable);
    order_unlock();
}
