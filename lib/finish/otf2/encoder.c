#include "finish/otf2/encoder.h"

struct event_encoder {
    struct otf2_output output;
    uint32_t rank, thread;
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    bool has_attributes;
};

struct event_encoder *encoder_open(const struct finishing_job *job, uint32_t rank,
                                   struct error *error)
{
    struct event_encoder *self = allocate(1, sizeof *self);
    self->rank = rank;
    if (otf2_output_open(&self->output, job, job->draft_folder, false, error)) {
        OTF2_Archive_OpenEvtFiles(self->output.archive);
        OTF2_Archive_OpenDefFiles(self->output.archive);
        self->attributes = OTF2_AttributeList_New();
    }
    return self;
}

void encoder_close(struct event_encoder *self)
{
    if (self->attributes) {
        OTF2_AttributeList_Delete(self->attributes);
        OTF2_Archive_CloseEvtFiles(self->output.archive);
        OTF2_Archive_CloseDefFiles(self->output.archive);
    }
    otf2_output_close(&self->output);
    free(self);
}

void encoder_begin_location(struct event_encoder *self, uint32_t thread)
{
    self->thread = thread;
    self->writer = OTF2_Archive_GetEvtWriter(self->output.archive, location_id(self->rank, thread));
}

uint64_t encoder_end_location(struct event_encoder *self)
{
    OTF2_Archive *archive = self->output.archive;
    uint64_t events = 0;
    if (!self->writer)
        return 0;
    OTF2_EvtWriter_GetNumberOfEvents(self->writer, &events);
    OTF2_Archive_CloseEvtWriter(archive, self->writer);
    /* Readers want a file of local definitions, even an empty one. */
    OTF2_DefWriter *definitions =
        OTF2_Archive_GetDefWriter(archive, location_id(self->rank, self->thread));
    if (definitions)
        OTF2_Archive_CloseDefWriter(archive, definitions);
    return events;
}

void encoder_attach(struct event_encoder *self, enum archive_attribute attribute, uint64_t value)
{
    self->has_attributes = true;
    if (attribute == AT_UNFINISHED)
        OTF2_AttributeList_AddUint8(self->attributes, attribute, value);
    else if (attribute == AT_PEER || attribute == AT_TAG)
        OTF2_AttributeList_AddInt64(self->attributes, attribute, (int64_t)value);
    else if (attribute == AT_COMMUNICATOR)
        OTF2_AttributeList_AddCommRef(self->attributes, attribute, value);
    else
        OTF2_AttributeList_AddUint64(self->attributes, attribute, value);
}

/* Writing an event empties its list of attributes. */
void encoder_enter(struct event_encoder *self, uint64_t ns, uint32_t region, uint32_t site)
{
    self->has_attributes = false;
    OTF2_AttributeList_AddAttribute(self->attributes, AT_SITE, OTF2_TYPE_SOURCE_CODE_LOCATION,
                                    (OTF2_AttributeValue){.sourceCodeLocationRef = site});
    OTF2_EvtWriter_Enter(self->writer, self->attributes, ns, region);
}

void encoder_leave(struct event_encoder *self, uint64_t ns, uint32_t region)
{
    OTF2_AttributeList *attributes = self->has_attributes ? self->attributes : NULL;
    self->has_attributes = false;
    OTF2_EvtWriter_Leave(self->writer, attributes, ns, region);
}

#define PUT(Record, ...) OTF2_EvtWriter_##Record(writer, NULL, ns, ##__VA_ARGS__)

static OTF2_ErrorCode put(OTF2_EvtWriter *writer, uint64_t ns, enum event_type type,
                          const struct event_fields *event)
{
    switch (type) {
    case EVT_MPI_SEND:
        return PUT(MpiSend, event->peer, event->handle, event->tag, event->bytes);
    case EVT_MPI_ISEND:
        return PUT(MpiIsend, event->peer, event->handle, event->tag, event->bytes, event->id);
    case EVT_MPI_ISEND_COMPLETE:
        return PUT(MpiIsendComplete, event->id);
    case EVT_MPI_RECV:
        return PUT(MpiRecv, event->peer, event->handle, event->tag, event->bytes);
    case EVT_MPI_IRECV_REQUEST:
        return PUT(MpiIrecvRequest, event->id);
    case EVT_MPI_IRECV:
        return PUT(MpiIrecv, event->peer, event->handle, event->tag, event->bytes, event->id);
    case EVT_MPI_CANCELLED:
        return PUT(MpiRequestCancelled, event->id);
    case EVT_COLLECTIVE_BEGIN:
        return PUT(MpiCollectiveBegin);
    case EVT_COLLECTIVE_END:
        return PUT(MpiCollectiveEnd, event->tag, event->handle, event->peer, event->bytes,
                   event->received_bytes);
    case EVT_COLLECTIVE_REQUEST:
        return PUT(NonBlockingCollectiveRequest, event->id);
    case EVT_COLLECTIVE_COMPLETE:
        return PUT(NonBlockingCollectiveComplete, event->tag, event->handle, event->peer,
                   event->bytes, event->received_bytes, event->id);
    case EVT_RMA_COLLECTIVE_BEGIN:
        return PUT(RmaCollectiveBegin);
    case EVT_RMA_COLLECTIVE_END:
        return PUT(RmaCollectiveEnd, event->tag, event->flags, event->handle,
                   OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    case EVT_RMA_CREATE:
        return PUT(RmaWinCreate, event->handle);
    case EVT_RMA_DESTROY:
        return PUT(RmaWinDestroy, event->handle);
    case EVT_RMA_PUT:
        return PUT(RmaPut, event->handle, event->peer, event->bytes, event->id);
    case EVT_RMA_GET:
        return PUT(RmaGet, event->handle, event->peer, event->bytes, event->id);
    case EVT_RMA_ATOMIC:
        return PUT(RmaAtomic, event->handle, event->peer, event->tag, event->bytes,
                   event->received_bytes, event->id);
    case EVT_RMA_COMPLETE_BLOCKING:
        return PUT(RmaOpCompleteBlocking, event->handle, event->id);
    case EVT_RMA_COMPLETE:
        return PUT(RmaOpCompleteNonBlocking, event->handle, event->id);
    case EVT_RMA_GROUP_SYNC:
        return PUT(RmaGroupSync, event->flags, event->handle, event->peer);
    case EVT_RMA_LOCK:
        return PUT(RmaRequestLock, event->handle, event->peer, event->id, event->tag);
    case EVT_RMA_UNLOCK:
        return PUT(RmaReleaseLock, event->handle, event->peer, event->id);
    case EVT_IO_CREATE:
        return PUT(IoCreateHandle, event->handle, event->tag, OTF2_IO_CREATION_FLAG_NONE,
                   OTF2_IO_STATUS_FLAG_NONE);
    case EVT_IO_DESTROY:
        return PUT(IoDestroyHandle, event->handle);
    case EVT_IO_BEGIN:
        return PUT(IoOperationBegin, event->handle, event->tag, event->flags, event->bytes,
                   event->id);
    case EVT_IO_ISSUED:
        return PUT(IoOperationIssued, event->handle, event->id);
    case EVT_IO_COMPLETE:
        return PUT(IoOperationComplete, event->handle, event->bytes, event->id);
    case EVT_MEASUREMENT:
        return PUT(MeasurementOnOff, event->tag);
    }
    return OTF2_ERROR_INVALID_ARGUMENT;
}

/* A failure reaches the error through OTF2's callback. */
void encoder_put(struct event_encoder *self, uint64_t ns, enum event_type type,
                 const struct event_fields *event)
{
    put(self->writer, ns, type, event);
}
