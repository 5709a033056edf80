/* Turns events into the files of one rank's locations. Nothing else calls OTF2's event writer. */
#pragma once

#include "finish/names/numbering.h"
#include "finish/otf2/output.h"

/* All that have no attributes: our name, OTF2's, and what it takes from the event_fields `e`. */
#define EVENT_TYPES(X, e)                                                                          \
    X(EVT_MPI_SEND, MpiSend, (e).peer, (e).handle, (e).tag, (e).bytes)                             \
    X(EVT_MPI_ISEND, MpiIsend, (e).peer, (e).handle, (e).tag, (e).bytes, (e).id)                   \
    X(EVT_MPI_ISEND_COMPLETE, MpiIsendComplete, (e).id)                                            \
    X(EVT_MPI_RECV, MpiRecv, (e).peer, (e).handle, (e).tag, (e).bytes)                             \
    X(EVT_MPI_IRECV_REQUEST, MpiIrecvRequest, (e).id)                                              \
    X(EVT_MPI_IRECV, MpiIrecv, (e).peer, (e).handle, (e).tag, (e).bytes, (e).id)                   \
    X(EVT_MPI_CANCELLED, MpiRequestCancelled, (e).id)                                              \
    X(EVT_COLLECTIVE_BEGIN, MpiCollectiveBegin)                                                    \
    X(EVT_COLLECTIVE_END, MpiCollectiveEnd, (e).tag, (e).handle, (e).peer, (e).bytes,              \
      (e).received_bytes)                                                                          \
    X(EVT_COLLECTIVE_REQUEST, NonBlockingCollectiveRequest, (e).id)                                \
    X(EVT_COLLECTIVE_COMPLETE, NonBlockingCollectiveComplete, (e).tag, (e).handle, (e).peer,       \
      (e).bytes, (e).received_bytes, (e).id)                                                       \
    X(EVT_RMA_COLLECTIVE_BEGIN, RmaCollectiveBegin)                                                \
    X(EVT_RMA_COLLECTIVE_END, RmaCollectiveEnd, (e).tag, (e).flags, (e).handle, (e).peer, 0, 0)    \
    X(EVT_RMA_CREATE, RmaWinCreate, (e).handle)                                                    \
    X(EVT_RMA_DESTROY, RmaWinDestroy, (e).handle)                                                  \
    X(EVT_RMA_PUT, RmaPut, (e).handle, (e).peer, (e).bytes, (e).id)                                \
    X(EVT_RMA_GET, RmaGet, (e).handle, (e).peer, (e).bytes, (e).id)                                \
    X(EVT_RMA_ATOMIC, RmaAtomic, (e).handle, (e).peer, (e).tag, (e).bytes, (e).received_bytes,     \
      (e).id)                                                                                      \
    X(EVT_RMA_COMPLETE_BLOCKING, RmaOpCompleteBlocking, (e).handle, (e).id)                        \
    X(EVT_RMA_COMPLETE, RmaOpCompleteNonBlocking, (e).handle, (e).id)                              \
    X(EVT_RMA_GROUP_SYNC, RmaGroupSync, (e).flags, (e).handle, (e).peer)                           \
    X(EVT_RMA_LOCK, RmaRequestLock, (e).handle, (e).peer, (e).id, (e).tag)                         \
    X(EVT_RMA_UNLOCK, RmaReleaseLock, (e).handle, (e).peer, (e).id)                                \
    X(EVT_IO_CREATE, IoCreateHandle, (e).handle, (e).tag, 0, 0)                                    \
    X(EVT_IO_DESTROY, IoDestroyHandle, (e).handle)                                                 \
    X(EVT_IO_BEGIN, IoOperationBegin, (e).handle, (e).tag, (e).flags, (e).bytes, (e).id)           \
    X(EVT_IO_ISSUED, IoOperationIssued, (e).handle, (e).id)                                        \
    X(EVT_IO_COMPLETE, IoOperationComplete, (e).handle, (e).bytes, (e).id)                         \
    X(EVT_PROGRAM_ENTER, Enter, PROGRAM_REGION)                                                    \
    X(EVT_PROGRAM_LEAVE, Leave, PROGRAM_REGION)                                                    \
    X(EVT_MEASUREMENT, MeasurementOnOff, (e).tag)

#define EVENT_TYPE_NAME(type, ...) type,
enum event_type { EVENT_TYPES(EVENT_TYPE_NAME, ) };

/* Each type takes the fields that it needs. The values are those of the OTF2 format. */
struct event_fields {
    uint32_t handle; /* a Comm, RmaWin or IoHandle */
    uint32_t peer;   /* or a root, a target or a Group */
    uint32_t tag;    /* or an operation, a mode or a type of lock */
    uint32_t flags;  /* or a level of synchronisation */
    uint64_t bytes, received_bytes;
    uint64_t id; /* ties the halves of a request or a lock together */
};

/* Any failure until the close, which must follow, goes to *error. After one, write no more. */
struct event_encoder *encoder_open(const struct finishing_job *job, uint32_t rank,
                                   struct error *error);
void encoder_close(struct event_encoder *self);

/* One location at a time, and each only once. The end returns the number of its events. */
void encoder_begin_location(struct event_encoder *self, uint32_t thread);
uint64_t encoder_end_location(struct event_encoder *self);

/* Goes with the next Enter or Leave. A signed value is given in two's complement. */
void encoder_attach(struct event_encoder *self, enum archive_attribute attribute, uint64_t value);
/* Within a location, `ns` must not go backwards. */
void encoder_enter(struct event_encoder *self, uint64_t ns, uint32_t region, uint32_t site);
void encoder_leave(struct event_encoder *self, uint64_t ns, uint32_t region);
void encoder_put(struct event_encoder *self, uint64_t ns, enum event_type type,
                 const struct event_fields *event);

struct sample_fields {
    uint32_t generator, context;
    uint32_t unwind_distance;
    bool has_duration; /* else it stands for the generator's period */
    uint64_t duration_ns;
};

/* What was attached stays for the next Enter or Leave. */
void encoder_sample(struct event_encoder *self, uint64_t ns, struct sample_fields sample);
