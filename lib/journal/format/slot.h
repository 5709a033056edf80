/* The unit of a journal: 24 bytes. A call is one slot, followed by a slot for each of its parts,
 * such as a message or a completed request. docs/journal-format.md describes every kind. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

struct slot {
    uint64_t head, a, b;
};

static_assert(sizeof(struct slot) == 24, "a new layout needs a new journal version");

/* The numbers are stored: new kinds go at the end. */
enum slot_kind {
    SLOT_PADDING,

    /* Events: a function, a site, a named region, a time and a duration. */
    SLOT_CALL,
    SLOT_CALL_ENTER, /* a call whose callback makes calls */
    SLOT_CALL_LEAVE, /* the same call, complete */
    SLOT_CALL_THROTTLED,
    SLOT_CALL_UNFINISHED, /* made by the reader */
    SLOT_POLLS,           /* with FIGURES: polls, ticks inside them */
    SLOT_REGION_ENTER,    /* the function is the depth */
    SLOT_REGION_LEAVE,
    SLOT_MARKER,
    SLOT_BRACKET, /* a: the end of the thread's previous bracket, b: the start of this one */
    SLOT_THREAD,  /* a: the same, b: the number of the thread that takes over the ring */
    SLOT_GAP,     /* made by the reader; a: calls dropped, b: the thread after them */

    /* For the profile alone. */
    SLOT_RECEIVED, /* the MPI_Irecv described here got as many bytes as its time field says */
    SLOT_STARTED,  /* the same, for a call that has no single size */
    SLOT_TALLY,    /* with FIGURES; see tally.h */

    /* Companions: they directly follow the slot that they belong to. */
    SLOT_FIGURES,
    SLOT_SPAN,     /* a, b: the first and last place that a message may have on its channel */
    SLOT_TRANSFER, /* a: bytes sent, b: bytes received, id: the request */

    /* Parts: an id, a communicator, a peer, a tag and bytes. */
    SLOT_SEND,
    SLOT_ISEND,
    SLOT_RECV,
    SLOT_COLLECTIVE, /* id: its number on the communicator, peer: the root, tag: the operation */
    SLOT_ICOLLECTIVE,
    SLOT_RMA,    /* tag: enum rma_operation */
    SLOT_IO,     /* tag: enum io_flags */
    SLOT_VOLUME, /* bytes alone */
    SLOT_IRECV,
    SLOT_SEND_DONE,
    SLOT_RECV_DONE,
    SLOT_SEND_CANCELLED,
    SLOT_RECV_CANCELLED,
    SLOT_RECV_UNPAIRED, /* completed here, but not posted in the trace */
    SLOT_PROBED,
    SLOT_COLLECTIVE_DONE,
    SLOT_RMA_DONE,
    SLOT_LOCK, /* tag: 1 if exclusive */
    SLOT_UNLOCK,
    SLOT_EPOCH, /* the group of a Post, Start, Complete or Wait, as peer */
    SLOT_IO_DONE,
    SLOT_OUTSIDE_SENDS, /* as many as `bytes` says, all after the post numbered `id` */
    SLOT_OUTSIDE_RECVS,
    SLOT_FORGOTTEN,     /* see struct forgotten; channels with a DROPPED slot are not */
    SLOT_DROPPED_SENDS, /* as OUTSIDE, with a SPAN */
    SLOT_DROPPED_RECVS,

    SLOT_BAD_ARGUMENT,        /* only among intents; see bad_argument_slot */
    SLOT_RECV_LOST,           /* a traced receive that gives no message; bytes: enum receive_loss */
    SLOT_COLLECTIVES_COUNTED, /* see collective_count.h */
    SLOT_PAUSES,    /* after a run of polls; a, b: ticks of its long pauses, idle and at work */
    SLOT_MEETING,   /* see mpi/meetings.h; id: its number on the communicator */
    SLOT_ORDER_END, /* see order_end.h */
    SLOT_STEP,      /* see step_slot */
    SLOT_EXTREMES,  /* after a TALLY's FIGURES; a, b: its shortest and longest ticks */
    SLOT_KINDS
};

enum kind_trait {
    KIND_PADDING = 1 << 0,
    KIND_EVENT = 1 << 1,            /* has a site, a named region, a time and a duration */
    KIND_CALL = 1 << 2,             /* an event whose function is an MPI function */
    KIND_RETURNED = 1 << 3,         /* one call that has returned, and was not throttled */
    KIND_BOUNDARY = 1 << 4,         /* between brackets, steps or threads, or after dropped slots */
    KIND_PROFILE_ONLY = 1 << 5,     /* adds to the profile, and to nothing else */
    KIND_COMPANION = 1 << 6,        /* belongs to the slot before it */
    KIND_PART = 1 << 7,             /* has an id, an envelope and bytes */
    KIND_SIZED = 1 << 8,            /* as a call's first part, it gives the call its size */
    KIND_SEND = 1 << 9,             /* posts a send */
    KIND_RECEIVE = 1 << 10,         /* posts a receive */
    KIND_RECEIVE_REQUEST = 1 << 11, /* the post or the end of a non-blocking receive */
    KIND_COLLECTIVE = 1 << 12,      /* begins a collective */
    KIND_LIVE_COMM = 1 << 13,       /* its communicator cannot have been freed before it */
    KIND_NEVER_STORED = 1 << 14,    /* in a ring's segments or in a spool */
    KIND_ANY = 0xffff
};

/* Whether the kind has any of these traits. A number that is no kind has none. */
static inline bool kind_is(enum slot_kind kind, unsigned traits)
{
    enum { STARTS_TRANSFER = KIND_PART | KIND_SIZED | KIND_LIVE_COMM };
    static const uint16_t table[64] = {
        [SLOT_PADDING] = KIND_PADDING,
        [SLOT_CALL] = KIND_EVENT | KIND_CALL | KIND_RETURNED,
        [SLOT_CALL_ENTER] = KIND_EVENT | KIND_CALL,
        [SLOT_CALL_LEAVE] = KIND_EVENT | KIND_CALL | KIND_RETURNED,
        [SLOT_CALL_THROTTLED] = KIND_EVENT | KIND_CALL,
        [SLOT_CALL_UNFINISHED] = KIND_EVENT | KIND_CALL | KIND_NEVER_STORED,
        [SLOT_POLLS] = KIND_EVENT | KIND_CALL,
        [SLOT_REGION_ENTER] = KIND_EVENT,
        [SLOT_REGION_LEAVE] = KIND_EVENT,
        [SLOT_MARKER] = KIND_EVENT,
        [SLOT_BRACKET] = KIND_BOUNDARY,
        [SLOT_THREAD] = KIND_BOUNDARY,
        [SLOT_GAP] = KIND_BOUNDARY | KIND_NEVER_STORED,
        [SLOT_RECEIVED] = KIND_PROFILE_ONLY,
        [SLOT_STARTED] = KIND_PROFILE_ONLY,
        [SLOT_TALLY] = KIND_PROFILE_ONLY,
        [SLOT_FIGURES] = KIND_COMPANION,
        [SLOT_SPAN] = KIND_COMPANION,
        [SLOT_TRANSFER] = KIND_COMPANION,
        [SLOT_BAD_ARGUMENT] = KIND_COMPANION | KIND_NEVER_STORED,
        [SLOT_SEND] = STARTS_TRANSFER | KIND_SEND,
        [SLOT_ISEND] = STARTS_TRANSFER | KIND_SEND,
        [SLOT_RECV] = STARTS_TRANSFER | KIND_RECEIVE,
        [SLOT_COLLECTIVE] = STARTS_TRANSFER | KIND_COLLECTIVE,
        [SLOT_ICOLLECTIVE] = STARTS_TRANSFER | KIND_COLLECTIVE,
        [SLOT_RMA] = STARTS_TRANSFER,
        [SLOT_IO] = STARTS_TRANSFER,
        [SLOT_VOLUME] = STARTS_TRANSFER,
        [SLOT_IRECV] = KIND_PART | KIND_LIVE_COMM | KIND_RECEIVE | KIND_RECEIVE_REQUEST,
        [SLOT_SEND_DONE] = KIND_PART,
        [SLOT_RECV_DONE] = KIND_PART | KIND_RECEIVE_REQUEST,
        [SLOT_SEND_CANCELLED] = KIND_PART,
        [SLOT_RECV_CANCELLED] = KIND_PART | KIND_RECEIVE_REQUEST,
        [SLOT_RECV_UNPAIRED] = KIND_PART,
        [SLOT_PROBED] = KIND_PART | KIND_LIVE_COMM,
        [SLOT_COLLECTIVE_DONE] = KIND_PART,
        [SLOT_RMA_DONE] = KIND_PART,
        [SLOT_LOCK] = KIND_PART | KIND_LIVE_COMM,
        [SLOT_UNLOCK] = KIND_PART,
        [SLOT_EPOCH] = KIND_PART,
        [SLOT_IO_DONE] = KIND_PART,
        [SLOT_OUTSIDE_SENDS] = KIND_PART,
        [SLOT_OUTSIDE_RECVS] = KIND_PART,
        [SLOT_FORGOTTEN] = KIND_PART,
        [SLOT_RECV_LOST] = KIND_PART,
        [SLOT_COLLECTIVES_COUNTED] = KIND_PART,
        [SLOT_PAUSES] = KIND_COMPANION,
        [SLOT_MEETING] = KIND_PART | KIND_LIVE_COMM,
        [SLOT_ORDER_END] = KIND_PART,
        [SLOT_STEP] = KIND_BOUNDARY,
        [SLOT_EXTREMES] = KIND_COMPANION,
        [SLOT_DROPPED_SENDS] = KIND_PART,
        [SLOT_DROPPED_RECVS] = KIND_PART};
    return table[kind] & traits;
}

/* Where a slot counts. */
enum scope {
    SCOPE_NONE,        /* only in the order of messages */
    SCOPE_PROFILE,     /* only in the profile */
    SCOPE_PROVISIONAL, /* in the profile, unless some rank goes on to open a bracket */
    SCOPE_TRACE        /* in all three and the trace */
};

/* Peers are ranks of MPI_COMM_WORLD, or one of these. On an unknown communicator they are its own
 * ranks, above PEER_FOREIGN_BASE. */
enum { PEER_ANY = -1, PEER_NONE = -2, PEER_ROOT = -3, PEER_FOREIGN_BASE = 1 << 30 };

/* The two epoch tags mark the handshakes of Post/Start and Complete/Wait, which pair as messages.
 */
enum { TAG_ANY = -1, TAG_EPOCH_OPEN = -2, TAG_EPOCH_CLOSE = -3 };

/* In OTF2's order, up to OP_DESTROY. */
enum operation {
    OP_BARRIER,
    OP_BCAST,
    OP_GATHER,
    OP_GATHERV,
    OP_SCATTER,
    OP_SCATTERV,
    OP_ALLGATHER,
    OP_ALLGATHERV,
    OP_ALLTOALL,
    OP_ALLTOALLV,
    OP_ALLTOALLW,
    OP_ALLREDUCE,
    OP_REDUCE,
    OP_REDUCE_SCATTER,
    OP_SCAN,
    OP_EXSCAN,
    OP_REDUCE_SCATTER_BLOCK,
    OP_CREATE,
    OP_DESTROY,
    OP_UNRECORDED /* communicator constructors: in what a call waits for, never in the archive */
};

enum rma_operation { RMA_PUT, RMA_GET, RMA_ACCUMULATE, RMA_GET_ACCUMULATE, RMA_COMPARE_AND_SWAP };

enum receive_loss { RECEIVE_FAILED, RECEIVE_FREED, RECEIVE_LOSSES };

enum io_flags { IO_WRITE = 1, IO_COLLECTIVE = 2, IO_NON_BLOCKING = 4 };

/* A site is an object's index above a 32-bit offset in its code, or one of these above an index. */
enum { OBJECT_UNKNOWN = 0, OBJECT_PATH = 0x3ffd, OBJECT_STACK = 0x3ffe, OBJECT_LITERAL = 0x3fff };

enum { MAX_FUNCTIONS = 1024, MAX_REGIONS = 65536 };

/* Slots keep 56 bits of a time, so differences are taken in 56 bits. */
static inline int64_t ticks_between(uint64_t from, uint64_t to)
{
    return (int64_t)((to - from) << 8) >> 8;
}

static inline uint64_t slot_head(enum slot_kind kind, enum scope scope)
{
    return kind | (uint64_t)scope << 6;
}

/* The first byte of a traced slot's head, as a constant for a case label. */
#define TRACED_KIND(kind) ((kind) | SCOPE_TRACE << 6)

static inline enum slot_kind slot_kind(const struct slot *slot)
{
    return slot->head & 63;
}

static inline bool slot_is(const struct slot *slot, unsigned traits)
{
    return kind_is(slot_kind(slot), traits);
}

static inline enum scope slot_scope(const struct slot *slot)
{
    return slot->head >> 6 & 3;
}

static inline struct slot slot_as(struct slot slot, enum slot_kind kind, enum scope scope)
{
    slot.head = (slot.head & ~UINT64_C(255)) | slot_head(kind, scope);
    return slot;
}

/* The companion of that kind after a slot, or NULL. */
static inline const struct slot *slot_companion(const struct slot *slot, const struct slot *end,
                                                enum slot_kind kind)
{
    return slot + 1 < end && slot_kind(slot + 1) == kind ? slot + 1 : (const struct slot *)0;
}

static inline struct slot event_slot(enum slot_kind kind, enum scope scope, unsigned function,
                                     uint64_t site, unsigned region, uint64_t begin_ticks,
                                     uint64_t duration_ticks)
{
    return (struct slot){slot_head(kind, scope) | (uint64_t)function << 8 | site << 18,
                         begin_ticks << 8 | region >> 8, duration_ticks << 8 | (region & 255)};
}

static inline unsigned event_function(const struct slot *slot)
{
    return slot->head >> 8 & (MAX_FUNCTIONS - 1);
}

static inline uint64_t event_site(const struct slot *slot)
{
    return slot->head >> 18;
}

static inline unsigned event_region(const struct slot *slot)
{
    return (slot->a & 255) << 8 | (slot->b & 255);
}

static inline bool in_same_region(const struct slot *event, const struct slot *other)
{
    return (uint8_t)event->a == (uint8_t)other->a && (uint8_t)event->b == (uint8_t)other->b;
}

static inline uint64_t event_begin(const struct slot *slot)
{
    return slot->a >> 8;
}

static inline uint64_t event_duration(const struct slot *slot)
{
    return slot->b >> 8;
}

static inline uint64_t event_end(const struct slot *slot)
{
    return event_begin(slot) + event_duration(slot);
}

/* For an event that has no duration yet. An end before its beginning gives it none. */
static inline void event_set_end(struct slot *slot, uint64_t end_ticks)
{
    int64_t shifted_duration = (int64_t)((end_ticks << 8) - (slot->a & ~UINT64_C(255)));
    if (__builtin_expect(shifted_duration >= 0, true))
        slot->b |= (uint64_t)shifted_duration;
}

struct envelope {
    uint32_t comm;
    int32_t peer, tag;
};

/* Of a receive whose size MPI does not tell. Pairing takes it from the send. */
#define UNKNOWN_BYTES ((UINT64_C(1) << 48) - 1)

/* Ids have 40 bits and bytes 48. */
static inline struct slot part_slot(enum slot_kind kind, enum scope scope, uint64_t id,
                                    struct envelope envelope, uint64_t bytes)
{
    return (struct slot){slot_head(kind, scope) | id << 24 | (uint64_t)(uint16_t)(bytes >> 32) << 8,
                         envelope.comm | (envelope.peer & UINT64_C(0xffffffff)) << 32,
                         (uint32_t)envelope.tag | bytes << 32};
}

static inline struct slot plain_slot(enum slot_kind kind, enum scope scope, uint64_t id, uint64_t a,
                                     uint64_t b)
{
    return (struct slot){slot_head(kind, scope) | id << 24, a, b};
}

/* Step 0 is the set-up. This number stands for steps that are left out. */
#define STEPS_LEFT_OUT ((UINT64_C(1) << 40) - 1)

/* The thread's slots from here on belong to that step. A time is 0 if it is unknown, as the
 * beginning is if the trace lacks it. */
static inline struct slot step_slot(uint64_t number, uint64_t previous_end_ticks,
                                    uint64_t begin_ticks)
{
    return plain_slot(SLOT_STEP, SCOPE_TRACE, number, previous_end_ticks, begin_ticks);
}

static inline uint64_t part_id(const struct slot *slot)
{
    return slot->head >> 24;
}

static inline struct envelope part_envelope(const struct slot *slot)
{
    return (struct envelope){(uint32_t)slot->a, (int32_t)(slot->a >> 32), (int32_t)slot->b};
}

static inline uint64_t part_bytes(const struct slot *slot)
{
    return (slot->head >> 8 & 0xffff) << 32 | slot->b >> 32;
}

/* The `bytes` of a message's intent, from the size of the message or of the receive's buffer.
 * They are 0 where that size is not known. */
static inline uint64_t intent_size(uint64_t bytes)
{
    return bytes + 1;
}

/* Negative if unknown. */
static inline int64_t size_in_intent(const struct slot *intent)
{
    return (int64_t)part_bytes(intent) - 1;
}

/* The numbers are stored. */
enum argument {
    ARGUMENT_DESTINATION,
    ARGUMENT_SOURCE,
    ARGUMENT_ROOT,
    ARGUMENT_TAG,
    ARGUMENT_COUNT,
    ARGUMENT_KINDS
};

/* An intent for an argument that MPI must refuse. `limit` is the number of ranks that a peer or a
 * root is one of, or the largest tag, or 0. */
static inline struct slot bad_argument_slot(enum argument argument, int64_t value, uint64_t limit)
{
    return plain_slot(SLOT_BAD_ARGUMENT, SCOPE_NONE, argument, (uint64_t)value, limit);
}
