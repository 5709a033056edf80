/* What a slot says about the order of messages on a channel: (communicator, peer, tag, direction).
 *
 * A rank numbers its traced posts from 1. Post n has place 2n, and what was counted outside the
 * trace between posts n and n + 1 has place 2n + 1. */
#pragma once

#include "base/hints.h"
#include "journal/format/decoder.h"

enum direction { SENDING, RECEIVING };

static inline bool is_wildcard(struct envelope envelope)
{
    return envelope.peer == PEER_ANY || envelope.tag == TAG_ANY;
}

struct message_end {
    struct envelope envelope;
    enum direction direction;
    uint64_t first_place, last_place;
    int64_t count; /* -1 takes back a cancelled send */
    uint64_t id;   /* 0 unless the end is in the trace */
    uint64_t bytes;
};

/* Returns false for a slot that takes no place on a channel. */
ALWAYS_INLINE bool message_end_of(const struct slot *slot, const struct slot *end,
                                  struct message_end *found)
{
    enum slot_kind kind = slot_kind(slot);
    enum scope scope = slot_scope(slot);
    uint64_t place = 2 * part_id(slot);
    *found = (struct message_end){.envelope = part_envelope(slot), .count = 1};
    switch (kind) {
    case SLOT_RECV:
    case SLOT_RECV_DONE:
        found->direction = RECEIVING;
        /* fall through */
    case SLOT_SEND:
    case SLOT_ISEND:
        found->id = scope == SCOPE_TRACE ? part_id(slot) : 0;
        found->bytes = part_bytes(slot);
        break;
    case SLOT_SEND_CANCELLED:
        found->count = -1;
        break;
    case SLOT_OUTSIDE_RECVS:
    case SLOT_DROPPED_RECVS:
        found->direction = RECEIVING;
        /* fall through */
    case SLOT_OUTSIDE_SENDS:
    case SLOT_DROPPED_SENDS:
        found->count = (int64_t)(part_bytes(slot) << 16) >> 16;
        place++;
        break;
    default:
        return false;
    }
    const struct slot *span = slot_companion(slot, end, SLOT_SPAN);
    found->first_place = span ? span->a : place;
    found->last_place = span ? span->b : place;
    return (scope == SCOPE_NONE || scope == SCOPE_TRACE) && found->envelope.peer >= 0;
}

/* Bounds on the channels whose counts a flight recorder had no room for. Programs that never repeat
 * a channel count their tags or communicators upwards, so their newest channels lie outside. */
struct forgotten {
    uint64_t after_id;  /* the last post before the first such message */
    uint32_t last_comm; /* 0 if nothing was forgotten */
    int32_t least_tag, most_tag;
};

static inline bool may_be_forgotten(const struct forgotten *forgotten, struct envelope envelope)
{
    return envelope.comm <= forgotten->last_comm && envelope.tag >= forgotten->least_tag &&
           envelope.tag <= forgotten->most_tag && forgotten->last_comm;
}

static inline struct slot forgotten_slot(struct forgotten forgotten)
{
    return plain_slot(SLOT_FORGOTTEN, SCOPE_NONE, forgotten.after_id, forgotten.last_comm,
                      (uint32_t)forgotten.least_tag | (uint64_t)(uint32_t)forgotten.most_tag << 32);
}

static inline struct forgotten forgotten_in(const struct slot *slot)
{
    return (struct forgotten){part_id(slot), (uint32_t)slot->a, (int32_t)slot->b,
                              (int32_t)(slot->b >> 32)};
}

/* A receive is unsettled while only one of its two such slots has been seen. */
static inline bool opens_or_settles_receive(const struct slot *slot)
{
    return slot_is(slot, KIND_RECEIVE_REQUEST) &&
           (slot_scope(slot) == SCOPE_NONE || slot_scope(slot) == SCOPE_TRACE);
}
