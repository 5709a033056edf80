#include "mpi/completion.h"

#include "mpi/file_tallies.h"

void intend_other_request(struct call *call, const struct request *request)
{
    static const enum slot_kind kinds[] = {[REQUEST_SEND] = SLOT_ISEND,
                                           [REQUEST_RECEIVE] = SLOT_IRECV,
                                           [REQUEST_COLLECTIVE] = SLOT_ICOLLECTIVE,
                                           [REQUEST_ONE_SIDED] = SLOT_RMA,
                                           [REQUEST_FILE] = SLOT_IO};
    for (; request; request = request->second) {
        if (request->comm->definition.id == request->envelope.comm &&
            (call_is_traced(call) || request->envelope.comm <= PROFILED_COMMS_DEFINED))
            comm_mention(request->comm);
        bool numbered = request->scope == SCOPE_TRACE || request->kind == REQUEST_COLLECTIVE ||
                        (request->kind == REQUEST_RECEIVE && !request->unnumbered);
        call_intend(call, kinds[request->kind], numbered ? request->id : 0, request->envelope,
                    request->room);
    }
}

/* The scope for the record of a completion: it is in the trace only if its post is too. */
static enum scope completion_scope(const struct mpi_call *call, const struct request *request)
{
    bool unknown = request->confused && request->kind != REQUEST_RECEIVE;
    return is_traced(call) && request->scope == SCOPE_TRACE && !unknown ? SCOPE_TRACE : SCOPE_NONE;
}

static void complete_send(struct mpi_call *call, const struct request *request, bool cancelled)
{
    enum scope scope = completion_scope(call, request);
    if (!cancelled) {
        if (scope)
            call_add(&call->recorded, SLOT_SEND_DONE, request->id, request->envelope, 0);
        return;
    }
    struct place_span span = request->span;
    if (request->scope != SCOPE_TRACE && !span.last)
        span = (struct place_span){2 * request->id + 1, 2 * request->id + 1};
    add_spanning(
        call, part_slot(SLOT_SEND_CANCELLED, scope, request->id, request->envelope, request->bytes),
        span);
    if (request->scope && !scope)
        call_add_slot(&call->recorded,
                      part_slot(SLOT_SEND_CANCELLED,
                                request->scope == SCOPE_TRACE ? SCOPE_PROFILE : request->scope, 0,
                                request->envelope, request->bytes));
    if (order.piggyback)
        piggyback_withdraw(request->envelope.peer);
}

static void complete_receive(struct mpi_call *call, struct request *request, int index,
                             const struct outcome *outcome, enum request_end how)
{
    /* Another thread may have asked to cancel it, while this call held its entry. */
    bool cancelled = outcome && outcome->cancelled && (request->cancel_asked || order.threaded);
    struct envelope envelope = outcome && !cancelled
                                   ? arrived_on(request->comm, request->envelope, outcome)
                                   : request->envelope;
    uint64_t bytes = envelope.peer == PEER_NONE        ? 0
                     : outcome && !request->fixed_size ? outcome->bytes
                                                       : request->bytes;
    bool whole = how == COMPLETED && !cancelled;
    bool channel_known = cancelled || envelope.peer == PEER_NONE ||
                         (!is_wildcard(envelope) && (outcome || !request->cancel_asked));
    if (request->expected && order.piggyback)
        piggyback_completed(request, index, cancelled, channel_known ? &envelope : NULL);
    bool freed = !cancelled && (how == FREED || how == FREED_WITH_STATUS);
    order.freed_receives |= freed;
    if (!whole && !cancelled && request->scope == SCOPE_TRACE)
        add_lost_receive(call, (struct post){envelope, request->id},
                         freed ? RECEIVE_FREED : RECEIVE_FAILED);
    if (request->unnumbered) {
        request->unnumbered = false;
        order.unnumbered--;
        if (!channel_known)
            post_receive_outside(call, request);
        else if (!cancelled)
            order_count_outside(RECEIVING, envelope);
    } else if (channel_known) {
        enum scope scope = whole || cancelled ? completion_scope(call, request) : SCOPE_NONE;
        add_spanning(call,
                     part_slot(cancelled ? SLOT_RECV_CANCELLED : SLOT_RECV_DONE, scope, request->id,
                               envelope, bytes),
                     request->span);
    }
    if (whole && is_traced(call) && request->scope != SCOPE_TRACE)
        call_add(&call->recorded, SLOT_RECV_UNPAIRED, 0, envelope, bytes);
    if (whole && request->scope && request->post.head)
        credit_receive(call, request, bytes);
}

static void complete_transfer(struct mpi_call *call, const struct request *request,
                              const struct outcome *outcome, enum request_end how)
{
    enum file_operation operation = transfer_operation(request->envelope.tag);
    uint64_t bytes = how == FAILED || how == FAILED_WITH_STATUS ? 0 : request->bytes;
    if (bytes && outcome && operation == FILE_READ)
        bytes = outcome->bytes;
    if (how == COMPLETED && completion_scope(call, request))
        call_add(&call->recorded, SLOT_IO_DONE, request->id, request->envelope, bytes);
    file_transfer_ends(call, request->scope, request->file, operation, bytes);
}

static void complete_other(struct mpi_call *call, const struct request *request)
{
    if (!completion_scope(call, request))
        return;
    if (request->kind == REQUEST_COLLECTIVE) {
        call_add(&call->recorded, SLOT_COLLECTIVE_DONE, request->id, request->envelope,
                 request->bytes);
        ring_put(call->recorded.ring, request->transfer);
    } else {
        call_add(&call->recorded, SLOT_RMA_DONE, request->id, request->envelope, 0);
    }
}

/* In MPICH the status of an Isendrecv holds whatever an earlier request left there. */
#ifdef OPEN_MPI
enum { ISENDRECV_HAS_STATUS = true };
#else
enum { ISENDRECV_HAS_STATUS = false };
#endif

static void tell_of_confusion(const struct request *request)
{
    static bool told;
    if (told || request->scope != SCOPE_TRACE || request->kind != REQUEST_SEND ||
        request->envelope.peer == PEER_NONE)
        return;
    told = true;
    recorder_note(NOTE(NOTE_REQUESTS_CONFUSED));
}

struct request *complete_request(struct mpi_call *call, struct request *request, int index,
                                 int status_index, enum request_end how)
{
    if (request->guessed)
        request_check_guess(request);
    if (request->confused)
        tell_of_confusion(request);
    struct outcome read, *outcome = NULL;
    if (call->needs_statuses && how <= FREED_WITH_STATUS) {
        read = outcome_at(call->statuses, status_index);
        outcome = &read;
    }
    enum request_kind kind = request->inactive ? REQUEST_SPARE : request->kind;
    if (kind == REQUEST_SEND)
        complete_send(call, request, outcome && request->cancel_asked && outcome->cancelled);
    else if (kind == REQUEST_RECEIVE)
        complete_receive(call, request, index, outcome, how);
    else if (kind == REQUEST_FILE)
        complete_transfer(call, request, outcome, how);
    else if (kind != REQUEST_SPARE && how == COMPLETED)
        complete_other(call, request);
    if (request->second) {
        complete_receive(call, request->second, index, ISENDRECV_HAS_STATUS ? outcome : NULL, how);
        request_discard(request->second);
    }
    if (request->persistent && how != FREED) {
        request->inactive = true;
        request->cancel_asked = request->confused = false;
        return request;
    }
    request_discard(request);
    return NULL;
}

static bool is_in_status(int result)
{
    int class;
    return PMPI_Error_class(result, &class) == MPI_SUCCESS && class == MPI_ERR_IN_STATUS;
}

/* Returns false if the request goes on. */
static bool end_after_error(const struct mpi_call *call, const void *variable, int status_index,
                            enum request_end *how)
{
    /* On an error the Fortran bindings may pass on neither statuses nor handles. */
    bool in_c = call->binding == BINDING_C,
         readable = in_c && call->needs_statuses && status_index >= 0;
    bool gone = request_in(call->binding, variable) == MPI_REQUEST_NULL,
         in_status = is_in_status(call->result);
    int result =
        in_status && readable ? outcome_at(call->statuses, status_index).error : call->result;
    if (in_status && readable && result == MPI_SUCCESS)
        *how = COMPLETED;
    else if (took_its_message(result) && (status_index >= 0 || !in_c))
        *how = readable ? FAILED_WITH_STATUS : FAILED;
    else
        *how = FAILED;
    return gone || *how != FAILED || (!in_c && (in_status || took_its_message(result)));
}

void complete_after_error(struct mpi_call *call, const void *requests, int count,
                          const int *indices)
{
    int *status_of = try_allocate(call->taken_count, sizeof *status_of),
        base = index_base(call->binding);
    if (!status_of) {
        recorder_give_up();
        return;
    }
    for (int i = 0; i < count && i < call->taken_count; i++) {
        unsigned index = indices ? (unsigned)indices[i] - base : (unsigned)i;
        if (index < (unsigned)call->taken_count)
            status_of[index] = i + 1;
    }
    for (int i = 0; i < call->taken_count; i++) {
        struct request *request = call->taken[i];
        const void *variable = request_variable(call->binding, requests, i);
        enum request_end how;
        if (!request || !end_after_error(call, variable, status_of[i] - 1, &how))
            continue;
        /* Open MPI frees a persistent request that fails. */
        request->persistent &= request_in(call->binding, variable) != MPI_REQUEST_NULL;
        call->taken[i] = complete_request(call, request, i, status_of[i] - 1, how);
    }
    free(status_of);
}

/* Returns how many of those that are put off are not null. */
ALWAYS_INLINE int copy_handles(const struct mpi_call *call, enum binding binding,
                               const void *requests)
{
    MPI_Request *handles = call->put_off;
    int open = 0;
    for (int i = call->first_put_off, count = call->taken_count; i < count; i++) {
        handles[i] = request_in(binding, request_variable(binding, requests, i));
        open += handles[i] != MPI_REQUEST_NULL;
    }
    return open;
}

void choice_begins(struct mpi_call *call, int count, const void *requests)
{
    call->first_put_off = count;
    if (count <= 2 * MAX_INTENTS || !requests || order.needs_care ||
        !(call->taken =
              spare_take(SPARE_REQUESTS, count * (sizeof *call->taken + sizeof *call->put_off)))) {
        completion_begins(call, count, requests);
        return;
    }
    call->taken_count = count;
    call->put_off = (MPI_Request *)(call->taken + count);
    call->needs_statuses = true;
    /* `mpitrace status` lists the first ones, and counts the rest. */
    struct ring_header *header = scope_of(call) ? call->recorded.ring->header : NULL;
    int index = 0;
    for (; header && header->intent_count <= MAX_INTENTS && index < count; index++)
        await_request(call, requests, index);
    call->first_put_off = index;
    memset(call->taken + index, 0, (count - index) * sizeof *call->taken);
    int unlisted = call->binding == BINDING_C ? copy_handles(call, BINDING_C, requests)
                                              : copy_handles(call, call->binding, requests);
    if (header)
        header->intent_count += unlisted;
}

static void take_put_off(struct mpi_call *call, const void *requests, int index)
{
    if (index >= call->first_put_off && index < call->taken_count && !call->taken[index])
        call->taken[index] = request_take(&open_requests, (uintptr_t)call->put_off[index],
                                          request_variable(call->binding, requests, index));
}

static void take_all_put_off(struct mpi_call *call, const void *requests)
{
    for (int i = call->first_put_off; i < call->taken_count; i++)
        take_put_off(call, requests, i);
}

/* After a success: of those that were put off, only the listed ones were taken. Unlocks the order.
 */
static void return_listed(struct mpi_call *call, int count, const int *indices)
{
    for (int i = 0; i < call->first_put_off && i < call->taken_count; i++)
        put_back_taken(call, i);
    for (int i = 0; i < count; i++) {
        int index = indices[i] - index_base(call->binding);
        if (index >= call->first_put_off && index < call->taken_count)
            put_back_taken(call, index);
    }
    end_taking(call);
}

void all_tested(struct mpi_call *call, const void *requests, const int *flag)
{
    if (succeeded(call) && !*flag) {
        order_lock();
        return_listed(call, 0, NULL);
        return;
    }
    take_all_put_off(call, requests);
    all_completed(call, requests, flag);
}

static void listed_completed(struct mpi_call *call, const void *requests, int count,
                             const int *indices)
{
    int base = index_base(call->binding);
    order_lock();
    if (!succeeded(call)) {
        take_all_put_off(call, requests);
        complete_after_error(call, requests, count, indices);
        return_requests(call);
        return;
    }
    for (int i = 0; i < count; i++)
        take_put_off(call, requests, indices[i] - base);
    for (int i = 0; i < count; i++)
        if (indices[i] >= base && indices[i] - base < call->taken_count)
            complete_taken(call, indices[i] - base, i);
    return_listed(call, count, indices);
}

/* The call leaves its other requests open, though they are out of the table for now. */
static void check_guess_among_taken(struct mpi_call *call, int index)
{
    struct request *completed =
        (unsigned)index < (unsigned)call->taken_count ? call->taken[index] : NULL;
    if (!completed || !completed->guessed || completed->confused)
        return;
    for (int i = 0; i < call->taken_count; i++)
        if (i != index && call->taken[i] && call->taken[i]->handle == completed->handle)
            completed->confused = call->taken[i]->confused = true;
}

void one_completed(struct mpi_call *call, const void *requests, const int *index, const int *flag)
{
    if (succeeded(call) && (!flag || *flag)) {
        take_put_off(call, requests, *index - index_base(call->binding));
        check_guess_among_taken(call, *index - index_base(call->binding));
    }
    listed_completed(call, requests,
                     succeeded(call) ? !flag || *flag : index && took_its_message(call->result),
                     index);
}

void some_completed(struct mpi_call *call, const void *requests, const int *count,
                    const int *indices)
{
    bool listed = succeeded(call) || (call->binding == BINDING_C && is_in_status(call->result));
    listed_completed(call, requests, listed ? *count : 0, indices);
}

void cancel_asked(struct mpi_call *call, const void *variable)
{
    order_lock();
    struct request *request =
        request_find(&open_requests, (uintptr_t)request_in(call->binding, variable), variable);
    if (request)
        request->cancel_asked = true;
    order_unlock();
}

void request_free_begins(struct mpi_call *call, const void *variable)
{
    take_requests(call, 1, variable);
    const struct request *request = call->taken_count ? call->taken[0] : NULL;
    /* This is the last chance to learn whether a cancel took effect. */
    int complete = false;
    if (request && !request->inactive && request->cancel_asked)
        PMPI_Request_get_status((MPI_Request)request->handle, &complete, call->room->statuses);
    call->needs_statuses = complete;
    call->statuses = call->room->statuses;
}

void request_free_ends(struct mpi_call *call)
{
    order_lock();
    struct request *request = call->taken_count && succeeded(call) ? call->taken[0] : NULL;
    if (request) {
        request->persistent = false;
        call->taken[0] = complete_request(call, request, -1, 0,
                                          call->needs_statuses ? FREED_WITH_STATUS : FREED);
    }
    return_requests(call);
}
