/* The state of one thread's reading, shared by the callbacks for regions and for MPI's records. */
#pragma once

#include "trace/events.h"
#include "trace/reader.h"

/* What OTF2 passes first to every event's callback. */
#define EVENT_PARAMETERS                                                                           \
    OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *context,             \
        OTF2_AttributeList *attributes

#define ON_EVENT(record, callback) OTF2_EvtReaderCallbacks_Set##record##Callback(calls, callback)

struct stream {
    struct trace *trace;
    struct trace_thread *thread;
    const struct event_visitor *visitor;
    ARRAY(struct span) open;
    struct ids remote_groups; /* by inter-communicator */
    bool has_range, started, in_gap, stopped;
    int64_t now_ns, gap_begin_ns;
    bool in_file_transfer; /* a blocking one */
    const char *fault;
};

static inline OTF2_CallbackCode stream_fault(struct stream *stream, const char *fault)
{
    stream->fault = fault;
    return OTF2_CALLBACK_INTERRUPT;
}

/* The world rank of a rank in a communicator, or TRACE_NONE. */
uint32_t world_rank(struct stream *stream, uint32_t communicator, uint64_t peer);
void set_record_callbacks(OTF2_EvtReaderCallbacks *calls);
