/* Gives sends and receives their places on their channels. Hold the order's lock, except as noted.
 */
#pragma once

#include "mpi/mpi_call.h"
#include "mpi/piggyback/piggyback.h"

/* Before the call's clock starts, so that posts whose numbers do not overlap are in the same order
 * by time. Returns the first id, or outside the trace the last one so far. Takes the lock itself.
 */
static inline uint64_t number_posts(struct mpi_call *call, unsigned count)
{
    lock_order(call);
    uint64_t id = is_traced(call) ? order_number_posts(count) : order.last_id;
    if (UNLIKELY(with_threads(call))) {
        if (with_piggyback(call))
            piggyback_check_thread();
        call->last_own_id = order.last_id;
        call->outside_posts = order.outside_posts += !is_traced(call);
    }
    unlock_order(call);
    return id;
}

/* After the call: which places the post may have, if another thread posted meanwhile. */
static inline struct place_span span_of(const struct mpi_call *call, uint64_t id)
{
    if (LIKELY(!with_threads(call)))
        return (struct place_span){0, 0};
    bool traced = is_traced(call), outside_meanwhile = order.outside_posts != call->outside_posts;
    if (order.last_id == call->last_own_id && !(traced && outside_meanwhile))
        return (struct place_span){0, 0};
    return (struct place_span){2 * id + !traced,
                               2 * order.last_id + (outside_meanwhile || !traced)};
}

static inline void add_spanning(struct mpi_call *call, struct slot slot, struct place_span span)
{
    call_add_slots(&call->recorded, slot,
                   plain_slot(SLOT_SPAN, slot_scope(&slot), 0, span.first, span.last),
                   span.last ? 2 : 1);
}

/* A hot wrapper makes two posts at most, and its call has reserved the room for those. */
static inline void add_traced_post(struct mpi_call *call, struct slot post, struct place_span span)
{
    if (call->simple)
        ring_put(call->recorded.ring, post);
    else
        add_spanning(call, post, span);
}

static inline void count_outside(struct mpi_call *call, enum direction direction,
                                 struct envelope envelope, struct place_span span)
{
    if (LIKELY(!span.last))
        order_count_outside(direction, envelope);
    else
        add_spanning(call,
                     part_slot(direction == SENDING ? SLOT_OUTSIDE_SENDS : SLOT_OUTSIDE_RECVS,
                               SCOPE_NONE, 0, envelope, 1),
                     span);
}

/* Adds a send, or a receive that the same call completed. */
static inline struct place_span add_message(struct mpi_call *call, enum slot_kind kind,
                                            struct post post, uint64_t bytes)
{
    struct place_span span = span_of(call, post.id);
    if (post.envelope.peer == PEER_NONE)
        bytes = 0;
    if (is_traced(call)) {
        add_traced_post(call, part_slot(kind, SCOPE_TRACE, post.id, post.envelope, bytes), span);
        return span;
    }
    if (scope_of(call))
        call_add(&call->recorded, kind, 0, post.envelope, bytes);
    count_outside(call, kind == SLOT_RECV ? RECEIVING : SENDING, post.envelope, span);
    return span;
}

static inline void post_send(struct mpi_call *call, struct request *request, uint64_t id)
{
    request->scope = scope_of(call);
    request->id = id;
    request->span =
        add_message(call, SLOT_ISEND, (struct post){request->envelope, id}, request->bytes);
}

/* For a traced receive, so that its message is not taken for one with an end outside the trace. */
static inline void add_lost_receive(struct mpi_call *call, struct post post, enum receive_loss loss)
{
    if (post.envelope.peer != PEER_NONE)
        call_add_slot(&call->recorded,
                      part_slot(SLOT_RECV_LOST, SCOPE_NONE, post.id, post.envelope, loss));
}

void post_receive_outside(struct mpi_call *call, struct request *request);

/* A receive's channel may be known only once it completes, so it is counted then. */
static inline void post_receive(struct mpi_call *call, struct request *request, uint64_t id)
{
    request->scope = scope_of(call);
    request->id = id;
    request->span = span_of(call, id);
    if (request->scope)
        request->post = call->ended;
    if (is_traced(call)) {
        add_traced_post(call, part_slot(SLOT_IRECV, SCOPE_TRACE, id, request->envelope, 0),
                        (struct place_span){0, 0});
    } else if (LIKELY(!request->span.last && (gate_read() & GATE_SCOPE) != SCOPE_TRACE)) {
        request->unnumbered = true;
        order.unnumbered++;
    } else {
        struct mpi_call copy = *call;
        post_receive_outside(&copy, request);
    }
    if (UNLIKELY(request->envelope.peer == PEER_ANY) && !request->holds_comm)
        request_hold_comm(request);
}

/* The channel that a receive turned out to use. */
static inline struct envelope arrived_on(const struct comm *comm, struct envelope posted,
                                         const struct outcome *outcome)
{
    if (UNLIKELY(posted.peer == PEER_ANY))
        posted.peer = envelope_on(comm, outcome->source, 0).peer;
    if (posted.tag == TAG_ANY)
        posted.tag = outcome->tag;
    return posted;
}

/* Whether a call that failed with this code had taken its message all the same. */
bool took_its_message(int result);
