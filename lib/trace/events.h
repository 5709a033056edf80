/* One thread's events, checked and put in our terms: nanoseconds, world ranks, dense indices, and
 * regions that nest. */
#pragma once

#include "trace/trace.h"

enum record_type {
    RECORD_SEND,           /* posted and complete */
    RECORD_RECEIVE,        /* the same */
    RECORD_COLLECTIVE,     /* the same; the peer is the root */
    RECORD_SEND_POSTED,    /* from here to RECORD_CANCELLED they have a request */
    RECORD_RECEIVE_POSTED, /* whose channel is not known yet */
    RECORD_COLLECTIVE_POSTED,
    RECORD_SEND_DONE,
    RECORD_RECEIVE_DONE,
    RECORD_COLLECTIVE_DONE,
    RECORD_CANCELLED,
    RECORD_GROUP_SYNC, /* the peer is an index into the reader's groups */
    RECORD_LOCK,       /* the peer is TRACE_NONE for all of a window's ranks */
    RECORD_UNLOCK,
    RECORD_TRANSFER,
    RECORD_FILE_POSTED, /* these two have a request, and for a context an IoHandle */
    RECORD_FILE_DONE,
};

struct record {
    enum record_type type;
    /* A communicator, or a window as its index plus the number of communicators. */
    uint32_t context;
    uint32_t peer, tag;
    uint8_t operation; /* an OTF2_CollectiveOp */
    bool is_exclusive;
    uint64_t bytes, request;
};

enum sample_kind { SAMPLE_RUNNING, SAMPLE_ASLEEP, SAMPLE_PREEMPTED };

/* A running sample stands for `ns` of CPU time at `site`, which is 0 if unknown. The others are
 * `ns` off the CPU, and have no site. Inside an MPI call there are only preemptions. */
struct sample {
    int64_t end_ns, ns;
    enum sample_kind kind;
    uint32_t site;
};

/* `leave` also gets the gaps, and stops the reading if it returns false. The others may be NULL.
 * A record or a sample belongs to the innermost span. */
struct event_visitor {
    void (*enter)(void *context, const struct span *span);
    bool (*leave)(void *context, const struct span *span);
    void (*record)(void *context, const struct record *record);
    void *context;
    void (*sample)(void *context, const struct sample *sample);
};

/* Fails as trace_read_spans does. */
bool read_events(struct trace *trace, uint32_t thread, const struct event_visitor *visitor,
                 struct error *error);

uint32_t communicator_of_context(const struct trace *trace, uint32_t context);
