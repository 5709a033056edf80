/* Hooks of the calls that complete requests. */
#pragma once

#include "mpi/posts.h"

/* How a request ended. With the last two there is no status to read. */
enum request_end { COMPLETED, FAILED_WITH_STATUS, FREED_WITH_STATUS, FAILED, FREED };

void intend_other_request(struct call *call, const struct request *request);

static inline void intend_request(struct mpi_call *call, const struct request *request)
{
    if (LIKELY(request->scope == SCOPE_TRACE && request->kind <= REQUEST_RECEIVE &&
               !request->second)) {
        call_intend(&call->recorded, request->kind == REQUEST_SEND ? SLOT_ISEND : SLOT_IRECV,
                    request->id, request->envelope, request->room);
    } else {
        struct call copy = call->recorded;
        intend_other_request(&copy, request);
    }
}

/* Where nothing is recorded, an ordinary receive only counts on the channel that it named.
 * Fortran's bindings are much faster without statuses, and give none after an error anyway. */
static inline bool only_counts(const struct mpi_call *call, const struct request *request)
{
    static const struct request ordinary = {.unnumbered = true};
    return call->binding != BINDING_C && call->simple && !scope_of(call) && !request->scope &&
           request->flags == ordinary.flags && !is_wildcard(request->envelope);
}

static inline bool wants_status(const struct mpi_call *call, const struct request *request)
{
    if (request->kind == REQUEST_RECEIVE)
        return !only_counts(call, request);
    return request->cancel_asked || request->second || request->kind == REQUEST_FILE;
}

static inline void make_room_for_requests(struct mpi_call *call, int count, const void *requests)
{
    call->taken_count = LIKELY(count > 0) && LIKELY(requests) ? count : 0;
    call->taken = call->room->taken;
    if (UNLIKELY(call->taken_count > FEW_REQUESTS) &&
        !(call->taken = spare_take(SPARE_REQUESTS, count * sizeof *call->taken)))
        forget_requests(call);
}

static inline struct request *take_request(struct mpi_call *call, const void *requests, int index)
{
    const void *variable = request_variable(call->binding, requests, index);
    return call->taken[index] = request_take(
               &open_requests, (uintptr_t)request_in(call->binding, variable), variable);
}

static inline void take_requests(struct mpi_call *call, int count, const void *requests)
{
    make_room_for_requests(call, count, requests);
    lock_order(call);
    for (int i = 0; i < call->taken_count; i++)
        take_request(call, requests, i);
    unlock_order(call);
}

static inline void put_back_taken(struct mpi_call *call, int index)
{
    if (call->taken[index])
        request_put_back(&open_requests, call->taken[index]);
}

/* Once all are put back. Unlocks the order. */
static inline void end_taking(struct mpi_call *call)
{
    unlock_order(call);
    if (UNLIKELY(call->taken_count > FEW_REQUESTS))
        spare_give_back(SPARE_REQUESTS, call->taken);
    if (UNLIKELY(with_piggyback(call)))
        piggyback_answer();
}

/* Puts back the requests that are still there, and unlocks the order. */
static inline void return_requests(struct mpi_call *call)
{
    for (int i = 0; i < call->taken_count; i++)
        put_back_taken(call, i);
    end_taking(call);
}

static inline void await_request(struct mpi_call *call, const void *requests, int index)
{
    const struct request *request = take_request(call, requests, index);
    if (UNLIKELY(!request) || UNLIKELY(request->inactive))
        return;
    call->needs_statuses |= wants_status(call, request);
    if (scope_of(call))
        intend_request(call, request);
}

static inline void completion_begins(struct mpi_call *call, int count, const void *requests)
{
    make_room_for_requests(call, count, requests);
    lock_order(call);
    for (int i = 0; i < call->taken_count; i++)
        await_request(call, requests, i);
    unlock_order(call);
}

/* For a call that may well leave most of its requests open. Of a long list it only copies the
 * handles, and the hook after the call takes the entries that it needs. With threads it cannot,
 * since another may by then have got a handle that this call freed. */
void choice_begins(struct mpi_call *call, int count, const void *requests);

/* Handles every kind of request and of end. Returns the request if it lives on, as a persistent one
 * does. */
struct request *complete_request(struct mpi_call *call, struct request *request, int index,
                                 int status_index, enum request_end how);

/* Gives bytes to the call that `post` is the slot of. They go where its time was. */
static inline void credit_call(struct mpi_call *call, enum slot_kind kind, struct slot post,
                               uint64_t bytes)
{
    post.a = bytes << 8 | (post.a & 255);
    call_add_slot(&call->recorded, slot_as(post, kind, slot_scope(&post)));
}

static inline void credit_receive(struct mpi_call *call, const struct request *request,
                                  uint64_t bytes)
{
    credit_call(call, request->persistent ? SLOT_STARTED : SLOT_RECEIVED, request->post, bytes);
}

/* The common cases of complete_request. */
static inline void complete_taken(struct mpi_call *call, int index, int status_index)
{
    struct request *request = call->taken[index];
    if (UNLIKELY(!request))
        return;
    static const struct request unusual = {.persistent = true,
                                           .cancel_asked = true,
                                           .fixed_size = true,
                                           .guessed = true,
                                           .confused = true};
    bool plain = !(request->flags & unusual.flags) && !with_piggyback(call) &&
                 !with_threads(call) && !request->second && request->scope == scope_of(call);
    if (LIKELY(plain) && request->kind == REQUEST_SEND) {
        if (is_traced(call))
            call_add(&call->recorded, SLOT_SEND_DONE, request->id, request->envelope, 0);
    } else if (LIKELY(plain && request->kind == REQUEST_RECEIVE &&
                      (is_traced(call) || request->unnumbered))) {
        struct outcome outcome = {0};
        if (call->binding == BINDING_C || scope_of(call) || call->needs_statuses)
            outcome = outcome_at(call->statuses, status_index);
        struct envelope envelope = arrived_on(request->comm, request->envelope, &outcome);
        if (is_traced(call)) {
            call_add(&call->recorded, SLOT_RECV_DONE, request->id, envelope, outcome.bytes);
            credit_receive(call, request, outcome.bytes);
        } else {
            order.unnumbered--;
            order_count_outside(RECEIVING, envelope);
            if (scope_of(call) && request->post.head)
                credit_receive(call, request, outcome.bytes);
        }
    } else {
        struct mpi_call copy = *call;
        call->taken[index] = complete_request(&copy, request, index, status_index, COMPLETED);
        return;
    }
    request_discard(request);
    call->taken[index] = NULL;
}

/* After an error, finds out which requests are over. `indices` is NULL if statuses are in order. */
void complete_after_error(struct mpi_call *call, const void *requests, int count,
                          const int *indices);

/* `flag` is NULL for a call that blocks. */
static inline void all_completed(struct mpi_call *call, const void *requests, const int *flag)
{
    lock_order(call);
    if (!succeeded(call)) {
        struct mpi_call copy = *call;
        complete_after_error(&copy, requests, call->taken_count, NULL);
    } else if (!flag || *flag) {
        for (int i = 0; i < call->taken_count; i++) {
            complete_taken(call, i, i);
            put_back_taken(call, i);
        }
        end_taking(call);
        return;
    }
    return_requests(call);
}

/* These three follow choice_begins. */
void all_tested(struct mpi_call *call, const void *requests, const int *flag);
void one_completed(struct mpi_call *call, const void *requests, const int *index, const int *flag);
void some_completed(struct mpi_call *call, const void *requests, const int *count,
                    const int *indices);
void cancel_asked(struct mpi_call *call, const void *variable);
void request_free_begins(struct mpi_call *call, const void *variable);
void request_free_ends(struct mpi_call *call);
