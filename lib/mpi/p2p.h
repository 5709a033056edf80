/* Hooks of the calls that post sends and receives. The commonest are inline. */
#pragma once

#include "mpi/posts.h"

/* A send or receive as the program gave it, before MPI has checked anything. */
struct post_arguments {
    MPI_Count count;
    MPI_Datatype type;
    int peer, tag;
};

#define POST(count, type, peer, tag) ((struct post_arguments){count, type, peer, tag})
/* A probe has no buffer. */
#define SOUGHT(peer, tag) POST(0, MPI_DATATYPE_NULL, peer, tag)

/* As intent_size gives it. MPI is not asked. */
uint64_t size_before_call(MPI_Count count, MPI_Datatype type);
/* A negative tag shows in the envelope. */
void intend_bad_arguments(struct ring *ring, const struct comm *comm, enum direction direction,
                          struct post_arguments given);
/* Puts the post's intent, and one for each bad argument. Returns its size_before_call. */
uint64_t intend_unusual_post(struct ring *ring, const struct comm *comm, uint64_t head,
                             MPI_Count count, MPI_Datatype type, int peer, int tag);

/* Its size_before_call if its type is cached and no argument can be bad, or else 0. */
static inline uint32_t size_if_usual(const struct comm *comm, enum direction direction,
                                     struct post_arguments given)
{
    const struct cached_type *cached = cached_type_for(given.type);
    bool peer_is_valid = LIKELY(is_peer(comm, given.peer)) || given.peer == MPI_PROC_NULL ||
                         (direction == RECEIVING && given.peer == MPI_ANY_SOURCE);
    int32_t tag = stored_tag(given.tag);
    /* One comparison finds a negative or huge count, and a tag that is too large. */
    uint64_t count_and_tag = (uint64_t)given.count | ((uint32_t)tag + (direction == RECEIVING));
    return LIKELY(peer_is_valid && count_and_tag < usual_argument_limit &&
                  cached->type == given.type)
               ? intent_size((uint32_t)given.count * cached->size_bytes)
               : 0;
}

static inline void post_begins(struct mpi_call *call, enum slot_kind kind,
                               struct post_arguments given, uint64_t id)
{
    enum direction direction = kind_is(kind, KIND_SEND) ? SENDING : RECEIVING;
    struct envelope envelope = envelope_on(call->comm, given.peer, given.tag);
    call->posts[direction] = (struct post){envelope, id};
    call->sizes[direction] = 0;
    if (!scope_of(call))
        return;
    id = is_traced(call) ? id : 0;
    uint32_t size = size_if_usual(call->comm, direction, given);
    if (LIKELY(size)) {
        call_intend_first(&call->recorded, kind, id, envelope, call->sizes[direction] = size);
    } else {
        call->sizes[direction] = intend_unusual_post(
            call->recorded.ring, call->comm, plain_slot(kind, scope_of(call), id, 0, 0).head,
            given.count, given.type, given.peer, given.tag);
    }
}

static inline void send_begins(struct mpi_call *call, enum slot_kind kind,
                               struct post_arguments given, MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    post_begins(call, kind, given, number_posts(call, 1));
    if (UNLIKELY(with_piggyback(call)))
        piggyback_send(call->comm, call->posts[SENDING].envelope, call->return_address);
}

static inline uint64_t sent_bytes(const struct mpi_call *call, MPI_Count count, MPI_Datatype type)
{
    if (LIKELY(call->sizes[SENDING]))
        return call->sizes[SENDING] - intent_size(0);
    return scope_of(call) ? bytes_of(call, count, type) : 0;
}

static inline bool send_failed(const struct mpi_call *call)
{
    if (succeeded(call))
        return false;
    if (with_piggyback(call))
        piggyback_retract(call->comm, call->posts[SENDING].envelope);
    return true;
}

static inline void send_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type)
{
    if (UNLIKELY(send_failed(call)))
        return;
    uint64_t bytes = sent_bytes(call, count, type);
    lock_order(call);
    add_message(call, SLOT_SEND, call->posts[SENDING], bytes);
    unlock_order(call);
}

static inline void isend_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type,
                              const void *variable)
{
    if (UNLIKELY(send_failed(call)))
        return;
    uint64_t bytes = sent_bytes(call, count, type);
    lock_order(call);
    struct request *request =
        request_new(REQUEST_SEND, 0, call->comm, call->posts[SENDING].envelope);
    request->bytes = bytes;
    post_send(call, request, call->posts[SENDING].id);
    open_request(call, request, variable);
    unlock_order(call);
}

static inline void receive_begins(struct mpi_call *call, enum slot_kind kind,
                                  struct post_arguments given, MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    post_begins(call, kind, given, number_posts(call, 1));
    call->needs_statuses = scope_of(call) || is_wildcard(call->posts[RECEIVING].envelope);
}

/* The channels of the thread's blocking receive or Sendrecv outside the trace, by enum direction,
 * in case an error handler leaves it by longjmp. A traced call has them in its intents. */
extern INTERNAL _Thread_local
    __attribute__((tls_model("initial-exec"))) struct envelope blocking_channels[2];

/* The thread's last call never returned. */
void doubt_blocking_channels(void);

static inline void blocking_receive_begins(struct mpi_call *call, struct post_arguments given,
                                           MPI_Comm comm)
{
    receive_begins(call, SLOT_RECV, given, comm);
    if (!is_traced(call))
        blocking_channels[RECEIVING] = call->posts[RECEIVING].envelope;
}

void receive_failed(struct mpi_call *call);

static inline void receive_ends(struct mpi_call *call)
{
    if (!is_traced(call))
        blocking_channels[RECEIVING].comm = 0;
    if (!succeeded(call)) {
        struct mpi_call copy = *call;
        receive_failed(&copy);
        return;
    }
    struct post post = call->posts[RECEIVING];
    struct outcome outcome = {0};
    if (call->needs_statuses) {
        outcome = outcome_at(call->statuses, 0);
        post.envelope = arrived_on(call->comm, post.envelope, &outcome);
    }
    lock_order(call);
    add_message(call, SLOT_RECV, post, outcome.bytes);
    unlock_order(call);
    if (UNLIKELY(with_piggyback(call)))
        piggyback_received(call->comm, post.envelope);
}

static inline void irecv_ends(struct mpi_call *call, const void *variable)
{
    lock_order(call);
    struct request *request =
        request_new(REQUEST_RECEIVE, 0, call->comm, call->posts[RECEIVING].envelope);
    request_set_room(request, call->sizes[RECEIVING]);
    post_receive(call, request, call->posts[RECEIVING].id);
    open_request(call, request, variable);
    unlock_order(call);
    if (UNLIKELY(with_piggyback(call)))
        piggyback_expect(request, (MPI_Request)request->handle);
}

/* Its two ordinary intents come first. */
static inline void intend_exchange(struct mpi_call *call, struct post_arguments send,
                                   struct post_arguments receive)
{
    uint64_t send_size = size_if_usual(call->comm, SENDING, send),
             receive_size = size_if_usual(call->comm, RECEIVING, receive);
    bool is_usual = send_size && receive_size;
    call->sizes[SENDING] = LIKELY(is_usual) ? send_size : size_before_call(send.count, send.type);
    call->sizes[RECEIVING] =
        LIKELY(is_usual) ? receive_size : size_before_call(receive.count, receive.type);
    call_intend_first(&call->recorded, SLOT_RECV, is_traced(call) ? call->posts[RECEIVING].id : 0,
                      call->posts[RECEIVING].envelope, call->sizes[RECEIVING]);
    call_intend(&call->recorded, SLOT_SEND, is_traced(call) ? call->posts[SENDING].id : 0,
                call->posts[SENDING].envelope, call->sizes[SENDING]);
    if (UNLIKELY(!is_usual)) {
        intend_bad_arguments(call->recorded.ring, call->comm, SENDING, send);
        intend_bad_arguments(call->recorded.ring, call->comm, RECEIVING, receive);
    }
}

static inline void isendrecv_begins(struct mpi_call *call, struct post_arguments send,
                                    struct post_arguments receive, MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    uint64_t id = number_posts(call, 2);
    call->posts[SENDING] = (struct post){envelope_on(call->comm, send.peer, send.tag), id};
    call->posts[RECEIVING] =
        (struct post){envelope_on(call->comm, receive.peer, receive.tag), id + is_traced(call)};
    call->sizes[SENDING] = call->sizes[RECEIVING] = 0;
    if (scope_of(call))
        intend_exchange(call, send, receive);
    call->needs_statuses = true;
    if (UNLIKELY(with_piggyback(call)))
        piggyback_send(call->comm, call->posts[SENDING].envelope, call->return_address);
}

static inline void sendrecv_begins(struct mpi_call *call, struct post_arguments send,
                                   struct post_arguments receive, MPI_Comm comm)
{
    isendrecv_begins(call, send, receive, comm);
    if (is_traced(call))
        return;
    blocking_channels[SENDING] = call->posts[SENDING].envelope;
    blocking_channels[RECEIVING] = call->posts[RECEIVING].envelope;
}

static inline void sendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type)
{
    blocking_channels[SENDING].comm = 0;
    int result = call->result;
    if (!succeeded(call) && took_its_message(result))
        call->result = MPI_SUCCESS;
    send_ends(call, count, type);
    call->result = result;
    receive_ends(call);
}

void isendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type,
                    const void *variable);

void probe_begins(struct mpi_call *call, int source, int tag, MPI_Comm comm);
void probe_ends(struct mpi_call *call, const int *flag);
void matched_probe_begins(struct mpi_call *call, int source, int tag, MPI_Comm comm);
void matched_probe_ends(struct mpi_call *call, const int *flag, const void *message);
void matched_receive_begins(struct mpi_call *call, MPI_Count count, MPI_Datatype type,
                            const void *message);
void matched_receive_ends(struct mpi_call *call);
void matched_irecv_ends(struct mpi_call *call, const void *variable);
