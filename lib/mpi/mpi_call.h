/* What a wrapper keeps between its hooks. */
#pragma once

#include "mpi/datatypes.h"
#include "mpi/loans.h"
#include "mpi/order.h"
#include "mpi/requests.h"
#include "record/call.h"

enum { FEW_REQUESTS = 16, PROFILED_COMMS_DEFINED = 4096 };

/* A send or receive, from before the call until it is in the journal. */
struct post {
    struct envelope envelope;
    uint64_t id; /* outside the trace: the last id given out before the call */
};

/* Apart from the call, so that the compiler can keep that in registers. */
struct call_room {
    struct request *taken[FEW_REQUESTS];
    MPI_Status statuses[FEW_REQUESTS];
};

/* An inter-communicator in the making; see constructors.c. */
struct bridge {
    uint64_t key, turn, leaders_name;
    bool local_is_known, met_another;
};

struct mpi_call {
    struct call recorded;
    struct slot ended;
    enum binding binding;
    bool simple;
    uintptr_t return_address;
    int result;

    struct comm *comm;
    struct comm *held; /* with threads: the first that it used, which another may free meanwhile */
    struct loan *loan;
    uint64_t sizes[2];                   /* of its posts, as intent_size gives them */
    struct post posts[2];                /* by enum direction */
    uint64_t last_own_id, outside_posts; /* as the order had them before the call, if threaded */

    struct request **taken;
    int taken_count;
    int first_put_off;    /* see choice_begins */
    MPI_Request *put_off; /* their handles, by index; it is freed with `taken` */
    bool needs_statuses;
    void *statuses, *allocated_statuses;
    struct call_room *room;

    /* Of a collective. */
    MPI_Comm handle;
    int root;
    bool persistent;
    uint64_t bytes, sent_bytes, received_bytes;

    struct bridge bridge;
};

static inline void mpi_call_prepare(struct mpi_call *call, struct call_room *room,
                                    enum binding binding, bool simple, struct caller caller)
{
    call->binding = binding;
    call->simple = simple;
    call->return_address = caller.return_address;
    call->needs_statuses = false;
    call->allocated_statuses = NULL;
    call->room = room;
    call->held = NULL;
    call->loan = NULL;
    call->last_own_id = call->outside_posts = 0;
}

static inline bool mpi_call_enter(struct mpi_call *call, struct call_room *room, unsigned function,
                                  enum binding binding, struct caller caller)
{
    mpi_call_prepare(call, room, binding, false, caller);
    return call_enter(&call->recorded, function, binding == BINDING_C, caller);
}

/* A hot wrapper has a copy for each scope but SCOPE_PROFILE, with neither threads nor
 * piggyback. Gives the scope that the thread is prepared for, or -1. */
static inline int simple_scope(void)
{
    uint64_t word = gate_read();
    return LIKELY(word == self.ready_word && !self.frame && !order.needs_care)
               ? (int)(word & GATE_SCOPE)
               : -1;
}

static inline bool mpi_call_enter_simply(struct mpi_call *call, struct call_room *room,
                                         unsigned function, enum binding binding,
                                         struct caller caller, enum scope scope)
{
    if (UNLIKELY(scope && UNLIKELY(!self.stacks) && !is_from_last_object(caller)))
        return false;
    mpi_call_prepare(call, room, binding, true, caller);
    call_enter_ready(&call->recorded, scope, function, caller);
    return true;
}

static inline bool with_threads(const struct mpi_call *call)
{
    return !call->simple && order.threaded;
}

static inline bool with_piggyback(const struct mpi_call *call)
{
    return !call->simple && order.piggyback;
}

static inline void lock_order(const struct mpi_call *call)
{
    if (!call->simple)
        order_lock();
}

static inline void unlock_order(const struct mpi_call *call)
{
    if (!call->simple)
        order_unlock();
}

static inline void mpi_call_end(struct mpi_call *call, int result, bool idle)
{
    call->ended = call_end(&call->recorded, idle);
    call->result = result;
}

static inline void mpi_call_leave(struct mpi_call *call)
{
    if (UNLIKELY(call->allocated_statuses))
        spare_give_back(SPARE_STATUSES, call->allocated_statuses);
    call_leave(&call->recorded, &call->ended);
    if (UNLIKELY(call->loan))
        loan_end(call->loan);
    if (UNLIKELY(call->held))
        comm_release(call->held);
}

static inline enum scope scope_of(const struct mpi_call *call)
{
    return call_scope(&call->recorded);
}

static inline bool is_traced(const struct mpi_call *call)
{
    return call_is_traced(&call->recorded);
}

/* A macro, since a hint does not survive the return from a function. */
#define succeeded(call) LIKELY((call)->result == MPI_SUCCESS)

/* Only once MPI has accepted the type. */
static inline uint64_t bytes_of(const struct mpi_call *call, MPI_Count count, MPI_Datatype type)
{
    const struct cached_type *cached = cached_type_for(type);
    if (LIKELY(cached->type == type))
        return (uint64_t)count * cached->size_bytes;
    return count > 0 ? count * lent_type_size(call->loan, type) : 0;
}

/* The generator calls one of these for each such handle that a row names, ahead of its hooks. */
static inline void keep_type(struct mpi_call *call, MPI_Datatype type)
{
    if (with_threads(call) && cached_type_for(type)->type != type)
        call->loan = lend_type(call->loan, type);
}

static inline void keep_types(struct mpi_call *call)
{
    if (with_threads(call))
        call->loan = lend_all_types(call->loan);
}

static inline void keep_group(struct mpi_call *call, MPI_Group group)
{
    if (with_threads(call))
        call->loan = lend_group(call->loan, group);
}

static inline void keep_window_or_file(struct mpi_call *call, enum comm_kind kind, uintptr_t handle)
{
    if (with_threads(call))
        comm_hold(call->held = comm_registered(kind, handle));
}

static inline void hold_comm(struct mpi_call *call, struct comm *comm)
{
    if (with_threads(call) && !call->held)
        comm_hold(call->held = comm);
}

static inline struct comm *use_comm(struct mpi_call *call, struct comm *comm)
{
    hold_comm(call, comm);
    /* A profile needs no communicators. The first ones are defined for `mpitrace status`. */
    if (is_traced(call) || (scope_of(call) && comm->definition.id <= PROFILED_COMMS_DEFINED))
        comm_mention(comm);
    return call->comm = comm;
}

static inline struct comm *use_window_or_file(struct mpi_call *call, enum comm_kind kind,
                                              uintptr_t handle)
{
    return use_comm(call, call->held ? call->held : comm_registered(kind, handle));
}

/* Without memory for its requests, a call goes on as if it had none. */
static inline void forget_requests(struct mpi_call *call)
{
    recorder_give_up();
    if (call->taken_count > FEW_REQUESTS)
        spare_give_back(SPARE_REQUESTS, call->taken);
    call->taken = call->room->taken;
    call->taken_count = 0;
    call->needs_statuses = false;
}

/* Returns the statuses to hand to MPI. */
static inline void *keep_statuses(struct mpi_call *call, void *statuses, int count)
{
    if (!call->needs_statuses || !is_ignored_status(call->binding, statuses))
        return call->statuses = statuses;
    if (LIKELY(count <= FEW_REQUESTS)) {
        statuses = call->room->statuses;
        if (count == 1)
            call->room->statuses[0].MPI_ERROR = MPI_SUCCESS;
    } else if ((call->allocated_statuses =
                    spare_take(SPARE_STATUSES, count * sizeof(MPI_Status)))) {
        statuses = call->allocated_statuses;
    } else {
        forget_requests(call);
    }
    return call->statuses = statuses;
}

/* Enters a request that the call has just made. */
static inline void open_request(const struct mpi_call *call, struct request *request,
                                const void *variable)
{
    request_put(&open_requests, request, (uintptr_t)request_in(call->binding, variable), variable);
}
