/* OTF2's records of messages, collectives and windows, as one kind of record. */
#include "trace/stream.h"

#include "base/archive_names.h"

uint32_t communicator_of_context(const struct trace *trace, uint32_t context)
{
    size_t count = trace->communicators.count;
    return context < count ? context : trace->reader->window_communicators.items[context - count];
}

static uint32_t group_of_peers(struct stream *stream, uint32_t communicator)
{
    const uint32_t *groups = stream->trace->communicators.items[communicator].groups;
    if (groups[1] == TRACE_NONE)
        return groups[0];
    uint32_t remote = ids_find(&stream->remote_groups, communicator);
    if (remote != TRACE_NONE)
        return remote;
    remote = groups[0];
    ARRAY_EACH (rank, &stream->trace->reader->group_list.items[groups[0]].ranks)
        if (*rank == stream->thread->rank)
            remote = groups[1];
    ids_set(&stream->remote_groups, communicator, remote);
    return remote;
}

uint32_t world_rank(struct stream *stream, uint32_t communicator, uint64_t peer)
{
    const struct trace *trace = stream->trace;
    if (communicator == TRACE_NONE)
        return TRACE_NONE;
    const struct trace_group *group =
        &trace->reader->group_list.items[group_of_peers(stream, communicator)];
    if (group->is_self)
        return peer == 0 ? stream->thread->rank : TRACE_NONE;
    if (group->events_use_world_ranks)
        return peer < trace->ranks.count ? peer : TRACE_NONE;
    return peer < group->ranks.count ? group->ranks.items[peer] : TRACE_NONE;
}

static OTF2_CallbackCode pass_on(struct stream *stream, const struct record *record)
{
    if (stream->visitor->record)
        stream->visitor->record(stream->visitor->context, record);
    return OTF2_CALLBACK_SUCCESS;
}

/* Other tracers record MPI_PROC_NULL and wildcards as peers. Such a call is left without its
 * record, and so unclassified. */
static OTF2_CallbackCode skip_unknown(struct stream *stream)
{
    return stream->trace->is_ours
               ? stream_fault(stream,
                              "an event refers to a rank or communicator that is not defined")
               : OTF2_CALLBACK_SUCCESS;
}

/* Takes a record whose peer is still a rank in its communicator. */
static OTF2_CallbackCode pass_on_addressed(struct stream *stream, struct record *record)
{
    if (record->context == TRACE_NONE)
        return skip_unknown(stream);
    uint32_t communicator = communicator_of_context(stream->trace, record->context);
    bool is_collective =
        record->type == RECORD_COLLECTIVE || record->type == RECORD_COLLECTIVE_DONE;
    bool needs_peer =
        !is_collective && record->type != RECORD_LOCK && record->type != RECORD_UNLOCK;
    record->peer = is_collective && record->peer == OTF2_COLLECTIVE_ROOT_SELF
                       ? stream->thread->rank
                       : world_rank(stream, communicator, record->peer);
    if (needs_peer && record->peer == TRACE_NONE)
        return skip_unknown(stream);
    if (stream->open.count) {
        struct span *span = &stream->open.items[stream->open.count - 1];
        span->bytes += is_collective && stream->trace->has_block_sizes ? 0 : record->bytes;
        if (span->communicator == TRACE_NONE) {
            span->communicator = communicator;
            span->peer = record->peer;
            span->tag = record->tag;
        }
    }
    return pass_on(stream, record);
}

static OTF2_CallbackCode message(struct stream *stream, enum record_type type, uint32_t peer,
                                 OTF2_CommRef communicator, uint32_t tag, uint64_t bytes,
                                 uint64_t request)
{
    uint32_t context = ids_find(&stream->trace->reader->communicators, communicator);
    struct record record = {type, context, peer, tag, .bytes = bytes, .request = request};
    return pass_on_addressed(stream, &record);
}

static OTF2_CallbackCode on_send(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
                                 uint32_t tag, uint64_t bytes)
{
    return message(context, RECORD_SEND, peer, communicator, tag, bytes, 0);
}

static OTF2_CallbackCode on_receive(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
                                    uint32_t tag, uint64_t bytes)
{
    return message(context, RECORD_RECEIVE, peer, communicator, tag, bytes, 0);
}

static OTF2_CallbackCode on_send_posted(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
                                        uint32_t tag, uint64_t bytes, uint64_t request)
{
    return message(context, RECORD_SEND_POSTED, peer, communicator, tag, bytes, request);
}

static OTF2_CallbackCode on_receive_done(EVENT_PARAMETERS, uint32_t peer, OTF2_CommRef communicator,
                                         uint32_t tag, uint64_t bytes, uint64_t request)
{
    return message(context, RECORD_RECEIVE_DONE, peer, communicator, tag, bytes, request);
}

#define REQUEST_CALLBACK(name, record_type)                                                        \
    static OTF2_CallbackCode name(EVENT_PARAMETERS, uint64_t request)                              \
    {                                                                                              \
        return pass_on(context, &(struct record){.type = (record_type), .request = request});      \
    }

REQUEST_CALLBACK(on_send_done, RECORD_SEND_DONE)
REQUEST_CALLBACK(on_receive_posted, RECORD_RECEIVE_POSTED)
REQUEST_CALLBACK(on_collective_posted, RECORD_COLLECTIVE_POSTED)
REQUEST_CALLBACK(on_cancelled, RECORD_CANCELLED)

static OTF2_CallbackCode collective(struct stream *stream, enum record_type type, uint32_t context,
                                    OTF2_CollectiveOp operation, uint32_t root, uint64_t sent,
                                    uint64_t received, uint64_t request)
{
    struct record record = {type,
                            context,
                            root,
                            TRACE_NONE,
                            operation,
                            .bytes = sent > received ? sent : received,
                            .request = request};
    return pass_on_addressed(stream, &record);
}

static OTF2_CallbackCode on_collective(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                       OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                       uint64_t received)
{
    struct stream *stream = context;
    const struct trace_reader *reader = stream->trace->reader;
    uint32_t index = ids_find(&reader->communicators, communicator);
    if (stream->trace->has_block_sizes && stream->open.count && index != TRACE_NONE) {
        const struct trace_group *peers = &reader->group_list.items[group_of_peers(stream, index)];
        struct span *span = &stream->open.items[stream->open.count - 1];
        span->implied_bytes =
            implied_block_bytes(sent, received, peers->is_self ? 1 : peers->ranks.count);
        span->bytes += span->implied_bytes;
    }
    return collective(stream, RECORD_COLLECTIVE, index, operation, root, sent, received, 0);
}

static OTF2_CallbackCode on_collective_done(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                            OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                            uint64_t received, uint64_t request)
{
    struct stream *stream = context;
    return collective(stream, RECORD_COLLECTIVE_DONE,
                      ids_find(&stream->trace->reader->communicators, communicator), operation,
                      root, sent, received, request);
}

static uint32_t context_of_window(const struct stream *stream, OTF2_RmaWinRef window)
{
    uint32_t index = ids_find(&stream->trace->reader->windows, window);
    return index == TRACE_NONE ? index : index + stream->trace->communicators.count;
}

static OTF2_CallbackCode on_window_collective(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                              OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                              uint32_t root, uint64_t sent, uint64_t received)
{
    return collective(context, RECORD_COLLECTIVE, context_of_window(context, window), operation,
                      root, sent, received, 0);
}

/* NULL unless the innermost span is an MPI call. */
static struct span *open_call(const struct stream *stream)
{
    struct span *span = stream->open.count ? &stream->open.items[stream->open.count - 1] : NULL;
    return span && region_is_mpi(&stream->trace->regions.items[span->region]) ? span : NULL;
}

static unsigned traits_of_call(const struct stream *stream)
{
    const struct span *call = open_call(stream);
    return call ? stream->trace->regions.items[call->region].traits : 0;
}

static OTF2_CallbackCode on_group_sync(EVENT_PARAMETERS, OTF2_RmaSyncLevel level,
                                       OTF2_RmaWinRef window, OTF2_GroupRef group)
{
    struct stream *stream = context;
    /* Score-P writes this for an MPI_Win_test that failed. */
    if (level == OTF2_RMA_SYNC_LEVEL_NONE && traits_of_call(stream) & TRAIT_POLLS)
        return OTF2_CALLBACK_SUCCESS;
    struct record record = {.type = RECORD_GROUP_SYNC,
                            .context = context_of_window(stream, window),
                            .peer = ids_find(&stream->trace->reader->groups, group)};
    return record.context == TRACE_NONE || record.peer == TRACE_NONE ? skip_unknown(stream)
                                                                     : pass_on(stream, &record);
}

static OTF2_CallbackCode access_window(struct stream *stream, enum record_type type,
                                       OTF2_RmaWinRef window, uint32_t target, uint64_t bytes,
                                       bool is_exclusive)
{
    struct record record = {type,       context_of_window(stream, window), target,
                            TRACE_NONE, .is_exclusive = is_exclusive,      .bytes = bytes};
    return pass_on_addressed(stream, &record);
}

static OTF2_CallbackCode on_lock(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                 uint64_t lock, OTF2_LockType type)
{
    return access_window(context, RECORD_LOCK, window, target, 0, type == OTF2_LOCK_EXCLUSIVE);
}

static OTF2_CallbackCode on_unlock(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                   uint64_t lock)
{
    return access_window(context, RECORD_UNLOCK, window, target, 0, false);
}

static OTF2_CallbackCode on_transfer(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                     uint64_t bytes, uint64_t matching)
{
    return access_window(context, RECORD_TRANSFER, window, target, bytes, false);
}

static OTF2_CallbackCode on_atomic(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t target,
                                   OTF2_RmaAtomicType type, uint64_t sent, uint64_t received,
                                   uint64_t matching)
{
    return access_window(context, RECORD_TRANSFER, window, target, received ?: sent, false);
}

/* Returns the call, or NULL for I/O that is not MPI's. */
static struct span *name_file(const struct stream *stream, OTF2_IoHandleRef handle)
{
    const struct trace_reader *reader = stream->trace->reader;
    struct span *call = open_call(stream);
    uint32_t name = ids_find(&reader->files, handle);
    if (call && !call->file && name != TRACE_NONE) {
        call->file_name = name + 1;
        call->file = file_named(stream->trace, call->file_name);
    }
    return call;
}

static OTF2_CallbackCode on_file_opened(EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                        OTF2_IoAccessMode mode, OTF2_IoCreationFlag creation,
                                        OTF2_IoStatusFlag status)
{
    name_file(context, handle);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_file_closed(EVENT_PARAMETERS, OTF2_IoHandleRef handle)
{
    name_file(context, handle);
    return OTF2_CALLBACK_SUCCESS;
}

/* As in the profile, a blocking call has the bytes that it moved, and any other those that it asked
 * for. The call that completes a request has none. */
static OTF2_CallbackCode on_file_begin(EVENT_PARAMETERS, OTF2_IoHandleRef handle,
                                       OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags,
                                       uint64_t bytes, uint64_t request)
{
    struct stream *stream = context;
    struct span *call = name_file(stream, handle);
    if (!call)
        return OTF2_CALLBACK_SUCCESS;
    stream->in_file_transfer = !(flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING);
    if (stream->in_file_transfer)
        return OTF2_CALLBACK_SUCCESS;
    call->bytes += bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
    return pass_on(stream, &(struct record){RECORD_FILE_POSTED, handle, .request = request});
}

static OTF2_CallbackCode on_file_done(EVENT_PARAMETERS, OTF2_IoHandleRef handle, uint64_t bytes,
                                      uint64_t request)
{
    struct stream *stream = context;
    struct span *call = name_file(stream, handle);
    if (!call)
        return OTF2_CALLBACK_SUCCESS;
    if (!stream->in_file_transfer)
        return pass_on(stream, &(struct record){RECORD_FILE_DONE, handle, .request = request});
    stream->in_file_transfer = false;
    call->bytes += bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
    return OTF2_CALLBACK_SUCCESS;
}

void set_record_callbacks(OTF2_EvtReaderCallbacks *calls)
{
    ON_EVENT(MpiSend, on_send);
    ON_EVENT(MpiRecv, on_receive);
    ON_EVENT(MpiIsend, on_send_posted);
    ON_EVENT(MpiIsendComplete, on_send_done);
    ON_EVENT(MpiIrecvRequest, on_receive_posted);
    ON_EVENT(MpiIrecv, on_receive_done);
    ON_EVENT(MpiRequestCancelled, on_cancelled);
    ON_EVENT(MpiCollectiveEnd, on_collective);
    ON_EVENT(NonBlockingCollectiveRequest, on_collective_posted);
    ON_EVENT(NonBlockingCollectiveComplete, on_collective_done);
    ON_EVENT(RmaCollectiveEnd, on_window_collective);
    ON_EVENT(RmaGroupSync, on_group_sync);
    ON_EVENT(RmaRequestLock, on_lock);
    ON_EVENT(RmaReleaseLock, on_unlock);
    ON_EVENT(RmaPut, on_transfer);
    ON_EVENT(RmaGet, on_transfer);
    ON_EVENT(RmaAtomic, on_atomic);
    ON_EVENT(IoCreateHandle, on_file_opened);
    ON_EVENT(IoDestroyHandle, on_file_closed);
    ON_EVENT(IoOperationBegin, on_file_begin);
    ON_EVENT(IoOperationComplete, on_file_done);
}
