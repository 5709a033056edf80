#include "mpi/p2p.h"

#include "mpi/completion.h"

_Thread_local struct envelope blocking_channels[2];

uint64_t size_before_call(MPI_Count count, MPI_Datatype type)
{
    int64_t size_bytes = count < 0 || type == MPI_DATATYPE_NULL ? -1 : known_type_size(type);
    uint64_t bytes;
    if (size_bytes < 0 || __builtin_mul_overflow(count, size_bytes, &bytes) ||
        bytes >= UNKNOWN_BYTES)
        return 0;
    return intent_size(bytes);
}

void intend_bad_arguments(struct ring *ring, const struct comm *comm, enum direction direction,
                          struct post_arguments given)
{
    if (!is_peer(comm, given.peer) && given.peer != MPI_PROC_NULL &&
        (direction == SENDING || given.peer != MPI_ANY_SOURCE))
        ring_put_intent(
            ring, bad_argument_slot(direction == SENDING ? ARGUMENT_DESTINATION : ARGUMENT_SOURCE,
                                    given.peer, known_peer_count(comm)));
    if (given.tag > largest_tag)
        ring_put_intent(ring, bad_argument_slot(ARGUMENT_TAG, given.tag, largest_tag));
    if (given.count < 0)
        ring_put_intent(ring, bad_argument_slot(ARGUMENT_COUNT, given.count, 0));
}

uint64_t intend_unusual_post(struct ring *ring, const struct comm *comm, uint64_t head,
                             MPI_Count count, MPI_Datatype type, int peer, int tag)
{
    struct slot post = {.head = head};
    uint64_t size = size_before_call(count, type);
    ring_put_intent(ring, part_slot(slot_kind(&post), slot_scope(&post), part_id(&post),
                                    envelope_on(comm, peer, tag), size));
    intend_bad_arguments(ring, comm, slot_is(&post, KIND_SEND) ? SENDING : RECEIVING,
                         POST(count, type, peer, tag));
    return size;
}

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
    if (is_traced(call) || is_wildcard(post.envelope))
        call_add_slot(&call->recorded, part_slot(SLOT_IRECV, SCOPE_NONE,
                                                 is_traced(call) ? post.id : order_number_posts(1),
                                                 post.envelope, 0));
    else
        count_outside(call, RECEIVING, post.envelope, span_of(call, post.id));
    if (is_traced(call))
        add_lost_receive(call, post, RECEIVE_FAILED);
    if (is_traced(call) && !is_wildcard(post.envelope))
        add_spanning(call, part_slot(SLOT_RECV_DONE, SCOPE_NONE, post.id, post.envelope, 0),
                     span_of(call, post.id));
    order_unlock();
    if (order.piggyback)
        piggyback_received(call->comm, post.envelope);
}

void doubt_blocking_channels(void)
{
    struct envelope receive = blocking_channels[RECEIVING], send = blocking_channels[SENDING];
    blocking_channels[RECEIVING].comm = blocking_channels[SENDING].comm = 0;
    if (!receive.comm || !recorder.traced)
        return;
    order_lock();
    uint64_t id = order_number_posts(1);
    thread_put((struct slot[]){part_slot(SLOT_IRECV, SCOPE_NONE, id, receive, 0)}, 1);
    if (send.comm)
        thread_put((struct slot[]){part_slot(SLOT_OUTSIDE_SENDS, SCOPE_NONE, 0, send, 1),
                                   plain_slot(SLOT_SPAN, SCOPE_NONE, 0, 2 * id, INT64_MAX)},
                   2);
    order_unlock();
}

void isendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type, const void *variable)
{
    if (send_failed(call))
        return;
    uint64_t bytes = bytes_of(call, count, type);
    order_lock();
    struct request *send = request_new(REQUEST_SEND, 0, call->comm, call->posts[SENDING].envelope);
    struct request *receive =
        request_new(REQUEST_RECEIVE, 0, call->comm, call->posts[RECEIVING].envelope);
    send->bytes = bytes;
    send->second = receive;
    receive->bytes = UNKNOWN_BYTES;
    request_set_room(receive, call->sizes[RECEIVING]);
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
    post_begins(call, SLOT_PROBED, SOUGHT(source, tag), 0);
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
    receive_begins(call, SLOT_RECV, SOUGHT(source, tag), comm);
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

void matched_receive_begins(struct mpi_call *call, MPI_Count count, MPI_Datatype type,
                            const void *message)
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
    if (!request || !scope_of(call))
        return;
    request_set_room(request, size_before_call(count, type));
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
