/* The requests that the program has open. Hold the order's lock for all of this.
 *
 * MPI gives one handle to all small sends that finish at once, and reuses a handle as soon as it is
 * freed, in another thread too. So a handle may have many entries, and a call that may free one
 * takes its entry out first and puts it back if it did not. */
#pragma once

#include "mpi/comms.h"

enum request_kind {
    REQUEST_SPARE,
    REQUEST_SEND,
    REQUEST_RECEIVE,
    REQUEST_COLLECTIVE,
    REQUEST_ONE_SIDED,
    REQUEST_FILE
};

/* The places that a post may have on its channel; last is 0 if it has just its own. */
struct place_span {
    uint64_t first, last;
};

struct request {
    struct request *older, *newer; /* a circle, in its bucket */
    uintptr_t handle;
    const void *variable; /* where the program got the handle; it tells equal handles apart */
    union {
        struct {
            bool persistent, inactive;
            bool cancel_asked;
            bool unnumbered; /* a receive that the journal does not know of yet */
            bool holds_comm; /* else `comm` is valid only while it has the envelope's id */
            bool fixed_size; /* a receive whose status is not to be trusted: `bytes` is its size */
            bool guessed;    /* it was found by its handle alone, which others may share */
            bool confused;   /* it may have been taken for another, so its completion is unknown */
        };
        uint64_t flags; /* all of those, for one test */
    };
    struct envelope envelope;
    uint32_t room; /* of a receive: its buffer, as intent_size gives it */
    uint8_t kind, scope;
    uint64_t id, bytes;
    struct comm *comm;
    struct request *second;    /* the receive of an Isendrecv */
    struct expected *expected; /* see piggyback.h */
    struct place_span span;
    union {
        struct slot post;     /* of a receive: the call, whose size is not known until now */
        struct slot transfer; /* of a collective */
        uint32_t file;        /* see file_tallies.h */
    };
};

struct request_table {
    struct request **buckets; /* each the oldest of its circle */
    unsigned shift;
    struct request *spares;
};

/* Open requests, and the messages that Mprobe has matched. */
extern INTERNAL struct request_table open_requests, matched_messages;

void requests_start(void);
void requests_grow(void);
/* Stops once `visit` returns false. It sees spare entries too. */
void requests_visit(bool (*visit)(struct request *request));
struct request *request_search(const struct request *oldest, uintptr_t handle,
                               const void *variable);
/* A guess is right if no other entry with its handle is left. Otherwise all of them are confused.
 */
void request_check_guess(struct request *taken);

static inline struct request *request_new(enum request_kind kind, enum scope scope,
                                          struct comm *comm, struct envelope envelope)
{
    if (UNLIKELY(!open_requests.spares))
        requests_grow();
    struct request *request = open_requests.spares;
    open_requests.spares = request->newer;
    request->kind = kind;
    request->scope = scope;
    request->flags = 0;
    request->envelope = envelope;
    request->room = 0;
    request->comm = comm;
    request->second = NULL;
    request->expected = NULL;
    request->span.last = 0;
    return request;
}

static inline void request_set_room(struct request *request, uint64_t size)
{
    request->room = size <= UINT32_MAX ? size : 0;
}

static inline void request_hold_comm(struct request *request)
{
    comm_hold(request->comm);
    request->holds_comm = true;
}

static inline void request_discard(struct request *request)
{
    if (UNLIKELY(request->holds_comm))
        comm_release(request->comm);
    request->kind = REQUEST_SPARE;
    request->newer = open_requests.spares;
    open_requests.spares = request;
}

static inline struct request **request_bucket(const struct request_table *table, uintptr_t handle)
{
    return &table->buckets[handle * HASH_MULTIPLIER >> table->shift];
}

static inline void request_put_back(struct request_table *table, struct request *request)
{
    struct request **oldest = request_bucket(table, request->handle);
    if (LIKELY(!*oldest)) {
        *oldest = request->older = request->newer = request;
        return;
    }
    request->newer = *oldest;
    request->older = (*oldest)->older;
    request->older->newer = request->newer->older = request;
}

static inline void request_put(struct request_table *table, struct request *request,
                               uintptr_t handle, const void *variable)
{
    request->handle = handle;
    request->variable = variable;
    request_put_back(table, request);
}

/* NULL if the handle has no entry. */
static inline struct request *request_find(const struct request_table *table, uintptr_t handle,
                                           const void *variable)
{
    struct request *oldest = *request_bucket(table, handle);
    if (!oldest || LIKELY(oldest->newer == oldest))
        return oldest && oldest->handle == handle ? oldest : NULL;
    return request_search(oldest, handle, variable);
}

struct request *request_take_among_others(struct request_table *table, uintptr_t handle,
                                          const void *variable);

static inline struct request *request_take(struct request_table *table, uintptr_t handle,
                                           const void *variable)
{
    struct request **bucket = request_bucket(table, handle), *oldest = *bucket;
    if (UNLIKELY(!oldest))
        return NULL;
    if (UNLIKELY(oldest->newer != oldest) || UNLIKELY(oldest->handle != handle))
        return request_take_among_others(table, handle, variable);
    *bucket = NULL;
    return oldest;
}
