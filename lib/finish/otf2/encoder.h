/* Turns events into the files of one rank's locations. Nothing else calls OTF2's event writer. */
#ifndef MPITRACE_FINISH_OTF2_ENCODER_H
#define MPITRACE_FINISH_OTF2_ENCODER_H

#include "finish/otf2/output.h"

/* OTF2's event records, apart from Enter and Leave. */
enum event_type {
    EVT_MPI_SEND,
    EVT_MPI_ISEND,
    EVT_MPI_ISEND_COMPLETE,
    EVT_MPI_RECV,
    EVT_MPI_IRECV_REQUEST,
    EVT_MPI_IRECV,
    EVT_MPI_CANCELLED,
    EVT_COLLECTIVE_BEGIN,
    EVT_COLLECTIVE_END,
    EVT_COLLECTIVE_REQUEST,
    EVT_COLLECTIVE_COMPLETE,
    EVT_RMA_COLLECTIVE_BEGIN,
    EVT_RMA_COLLECTIVE_END,
    EVT_RMA_CREATE,
    EVT_RMA_DESTROY,
    EVT_RMA_PUT,
    EVT_RMA_GET,
    EVT_RMA_ATOMIC,
    EVT_RMA_COMPLETE_BLOCKING,
    EVT_RMA_COMPLETE,
    EVT_RMA_GROUP_SYNC,
    EVT_RMA_LOCK,
    EVT_RMA_UNLOCK,
    EVT_IO_CREATE,
    EVT_IO_DESTROY,
    EVT_IO_BEGIN,
    EVT_IO_ISSUED,
    EVT_IO_COMPLETE,
    EVT_MEASUREMENT
};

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

#endif
