/* The events that an archive of ours can hold, and their attributes. */
#pragma once

#include <otf2/otf2.h>
#include <stdbool.h>

/* Our name, OTF2's, its code in a file, whether its length follows that, and what it takes from the
 * event_fields `e`. Whoever expands the last column defines U8, U32 and U64 for the widths. */
#define EVENT_TYPES(X, e)                                                                          \
    X(EVT_MEASUREMENT, MeasurementOnOff, 11, true, U8((e).tag))                                    \
    X(EVT_ENTER, Enter, 12, false, U32((e).handle))                                                \
    X(EVT_LEAVE, Leave, 13, false, U32((e).handle))                                                \
    X(EVT_MPI_SEND, MpiSend, 14, true, U32((e).peer), U32((e).handle), U32((e).tag),               \
      U64((e).bytes))                                                                              \
    X(EVT_MPI_ISEND, MpiIsend, 15, true, U32((e).peer), U32((e).handle), U32((e).tag),             \
      U64((e).bytes), U64((e).id))                                                                 \
    X(EVT_MPI_ISEND_COMPLETE, MpiIsendComplete, 16, false, U64((e).id))                            \
    X(EVT_MPI_IRECV_REQUEST, MpiIrecvRequest, 17, false, U64((e).id))                              \
    X(EVT_MPI_RECV, MpiRecv, 18, true, U32((e).peer), U32((e).handle), U32((e).tag),               \
      U64((e).bytes))                                                                              \
    X(EVT_MPI_IRECV, MpiIrecv, 19, true, U32((e).peer), U32((e).handle), U32((e).tag),             \
      U64((e).bytes), U64((e).id))                                                                 \
    X(EVT_MPI_CANCELLED, MpiRequestCancelled, 21, false, U64((e).id))                              \
    X(EVT_COLLECTIVE_BEGIN, MpiCollectiveBegin, 22, true)                                          \
    X(EVT_COLLECTIVE_END, MpiCollectiveEnd, 23, true, U8((e).tag), U32((e).handle), U32((e).peer), \
      U64((e).bytes), U64((e).received_bytes))                                                     \
    X(EVT_RMA_CREATE, RmaWinCreate, 35, true, U32((e).handle))                                     \
    X(EVT_RMA_DESTROY, RmaWinDestroy, 36, true, U32((e).handle))                                   \
    X(EVT_RMA_COLLECTIVE_BEGIN, RmaCollectiveBegin, 37, true)                                      \
    X(EVT_RMA_COLLECTIVE_END, RmaCollectiveEnd, 38, true, U8((e).tag), U32((e).flags),             \
      U32((e).handle), U32((e).peer), U64(0), U64(0))                                              \
    X(EVT_RMA_GROUP_SYNC, RmaGroupSync, 39, true, U32((e).flags), U32((e).handle), U32((e).peer))  \
    X(EVT_RMA_LOCK, RmaRequestLock, 40, true, U32((e).handle), U32((e).peer), U64((e).id),         \
      U8((e).tag))                                                                                 \
    X(EVT_RMA_UNLOCK, RmaReleaseLock, 43, true, U32((e).handle), U32((e).peer), U64((e).id))       \
    X(EVT_RMA_PUT, RmaPut, 46, true, U32((e).handle), U32((e).peer), U64((e).bytes), U64((e).id))  \
    X(EVT_RMA_GET, RmaGet, 47, true, U32((e).handle), U32((e).peer), U64((e).bytes), U64((e).id))  \
    X(EVT_RMA_ATOMIC, RmaAtomic, 48, true, U32((e).handle), U32((e).peer), U8((e).tag),            \
      U64((e).bytes), U64((e).received_bytes), U64((e).id))                                        \
    X(EVT_RMA_COMPLETE_BLOCKING, RmaOpCompleteBlocking, 49, true, U32((e).handle), U64((e).id))    \
    X(EVT_RMA_COMPLETE, RmaOpCompleteNonBlocking, 50, true, U32((e).handle), U64((e).id))          \
    X(EVT_SAMPLE, CallingContextSample, 68, true, U32((e).handle), U32((e).flags), U32((e).tag))   \
    X(EVT_IO_CREATE, IoCreateHandle, 69, true, U32((e).handle), U8((e).tag), U32(0), U32(0))       \
    X(EVT_IO_DESTROY, IoDestroyHandle, 70, true, U32((e).handle))                                  \
    X(EVT_IO_BEGIN, IoOperationBegin, 75, true, U32((e).handle), U8((e).tag), U32((e).flags),      \
      U64((e).bytes), U64((e).id))                                                                 \
    X(EVT_IO_ISSUED, IoOperationIssued, 77, true, U32((e).handle), U64((e).id))                    \
    X(EVT_IO_COMPLETE, IoOperationComplete, 78, true, U32((e).handle), U64((e).bytes),             \
      U64((e).id))                                                                                 \
    X(EVT_COLLECTIVE_REQUEST, NonBlockingCollectiveRequest, 85, true, U64((e).id))                 \
    X(EVT_COLLECTIVE_COMPLETE, NonBlockingCollectiveComplete, 86, true, U8((e).tag),               \
      U32((e).handle), U32((e).peer), U64((e).bytes), U64((e).received_bytes), U64((e).id))

#define EVENT_TYPE_NAME(type, ...) type,
enum event_type { EVENT_TYPES(EVENT_TYPE_NAME, ) };
enum { EVENT_TYPE_COUNT = EVT_COLLECTIVE_COMPLETE + 1 };

/* Each type takes the fields that it needs. The values are those of the OTF2 format. */
struct event_fields {
    uint32_t handle; /* a Region, CallingContext, Comm, RmaWin or IoHandle */
    uint32_t peer;   /* or a root, a target or a Group */
    uint32_t tag;    /* or an operation, a mode, a type of lock or an InterruptGenerator */
    uint32_t flags;  /* or a level of synchronisation, or an unwind distance */
    uint64_t bytes, received_bytes;
    uint64_t id; /* ties the halves of a request or a lock together */
};

/* Attribute ids, the same in every archive. */
enum archive_attribute {
    AT_SITE,
    AT_CALLS,
    AT_TIME_IN_CALLS,
    AT_UNFINISHED,
    AT_PEER,
    AT_TAG,
    AT_BYTES,
    AT_COMMUNICATOR,
    AT_UNPAIRED,
    AT_LOST,
    AT_AMBIGUOUS,
    AT_MEETING,
    AT_MEETING_COMMUNICATOR,
    AT_STEP,
    AT_DURATION,
    AT_IDLE_BETWEEN_CALLS,
    AT_WORK_BETWEEN_CALLS,
    ATTRIBUTE_COUNT
};

/* OTF2 lays a longer list out otherwise. No event has both a duration and a site. */
enum { MAX_EVENT_ATTRIBUTES = 16 };

struct attribute {
    enum archive_attribute id;
    uint64_t value; /* a signed one in two's complement */
};

static inline OTF2_Type attribute_type(enum archive_attribute id)
{
    switch (id) {
    case AT_SITE:
        return OTF2_TYPE_SOURCE_CODE_LOCATION;
    case AT_UNFINISHED:
        return OTF2_TYPE_UINT8;
    case AT_PEER:
    case AT_TAG:
        return OTF2_TYPE_INT64;
    case AT_COMMUNICATOR:
    case AT_MEETING_COMMUNICATOR:
        return OTF2_TYPE_COMM;
    default:
        return OTF2_TYPE_UINT64;
    }
}

struct event {
    uint64_t ns;
    enum event_type type;
    const struct event_fields *fields;
    const struct attribute *attributes; /* with different ids */
    uint32_t attribute_count;
};
