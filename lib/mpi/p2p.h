/* Hooks of the calls that post sends and receives. The commonest are inline. */
#pragma once

#include "mpi/posts.h"

static inline void post_begins(struct mpi_call *call, enum slot_kind kind, struct post *post,
                               int peer, int tag, uint64_t id)
{
    *post = (struct post){envelope_on(call->comm, peer, tag), id};
    if (scope_of(call))
        call_intend(&call->recorded, kind, is_traced(call) ? id : 0, post->envelope, 0);
}

static inline void send_begins(struct mpi_call *call, enum slot_kind kind, int dest, int tag,
                               MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    post_begins(call, kind, &call->posts[SENDING], dest, tag, number_posts(call, 1));
    if (UNLIKELY(with_piggyback(call)))
        piggyback_send(call->comm, call->posts[SENDING].envelope, call->return_address);
}

static inline bool send_failed(const struct mpi_call *call)
{
    if (!succeeded(call) && with_piggyback(call))
        piggyback_retract(call->comm, call->posts[SENDING].envelope);
    return !succeeded(call);
}

static inline void send_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type)
{
    if (send_failed(call))
        return;
    uint64_t bytes = scope_of(call) ? bytes_of(count, type) : 0;
    lock_order(call);
    add_message(call, SLOT_SEND, call->posts[SENDING], bytes);
    unlock_order(call);
}

static inline void isend_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type,
                              const void *variable)
{
    if (send_failed(call))
        return;
    uint64_t bytes = scope_of(call) ? bytes_of(count, type) : 0;
    lock_order(call);
    struct request *request =
        request_new(REQUEST_SEND, 0, call->comm, call->posts[SENDING].envelope);
    request->bytes = bytes;
    post_send(call, request, call->posts[SENDING].id);
    open_request(call, request, variable);
    unlock_order(call);
}

static inline void receive_begins(struct mpi_call *call, enum slot_kind kind, int source, int tag,
                                  MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    post_begins(call, kind, &call->posts[RECEIVING], source, tag, number_posts(call, 1));
    call->needs_statuses = scope_of(call) || is_wildcard(call->posts[RECEIVING].envelope);
}

void receive_failed(struct mpi_call *call);

static inline void receive_ends(struct mpi_call *call)
{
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
    post_receive(call, request, call->posts[RECEIVING].id);
    open_request(call, request, variable);
    unlock_order(call);
    if (UNLIKELY(with_piggyback(call)))
        piggyback_expect(request, (MPI_Request)request->handle);
}

void sendrecv_begins(struct mpi_call *call, int dest, int send_tag, int source, int tag,
                     MPI_Comm comm);
void sendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type);
void isendrecv_ends(struct mpi_call *call, MPI_Count count, MPI_Datatype type,
                    const void *variable);

void probe_begins(struct mpi_call *call, int source, int tag, MPI_Comm comm);
void probe_ends(struct mpi_call *call, const int *flag);
void matched_probe_begins(struct mpi_call *call, int source, int tag, MPI_Comm comm);
void matched_probe_ends(struct mpi_call *call, const int *flag, const void *message);
void matched_receive_begins(struct mpi_call *call, const void *message);
void matched_receive_ends(struct mpi_call *call);
void matched_irecv_ends(struct mpi_call *call, const void *variable);
