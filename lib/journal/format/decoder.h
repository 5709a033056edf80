/* What a slot means, together with its companion. `end` is the end of the slots at hand.
 * All is inline, so a caller pays only for the fields that it uses. */
#pragma once

#include "journal/format/slot.h"

/* Of a slot with KIND_PART. */
struct decoded_part {
    enum slot_kind kind;
    struct envelope envelope;
    uint64_t id, bytes;
    bool has_transfer; /* or else the next three are 0 */
    uint64_t request, sent_bytes, received_bytes;
};

static inline struct decoded_part decode_part(const struct slot *slot, const struct slot *end)
{
    const struct slot *transfer = slot_companion(slot, end, SLOT_TRANSFER);
    return (struct decoded_part){.kind = slot_kind(slot),
                                 .envelope = part_envelope(slot),
                                 .id = part_id(slot),
                                 .bytes = part_bytes(slot),
                                 .has_transfer = transfer,
                                 .request = transfer ? part_id(transfer) : 0,
                                 .sent_bytes = transfer ? transfer->a : 0,
                                 .received_bytes = transfer ? transfer->b : 0};
}

/* Of a slot with KIND_BOUNDARY. Whatever its kind does not tell is 0. */
struct decoded_boundary {
    uint64_t end_ticks;     /* BRACKET, STEP, THREAD: of what came before; 0 if unknown */
    uint64_t begin_ticks;   /* BRACKET, STEP */
    uint64_t thread;        /* THREAD, GAP: whose slots follow */
    uint64_t dropped_calls; /* GAP */
};

static inline struct decoded_boundary decode_boundary(const struct slot *slot)
{
    if (slot_kind(slot) == SLOT_BRACKET || slot_kind(slot) == SLOT_STEP)
        return (struct decoded_boundary){.end_ticks = slot->a, .begin_ticks = slot->b};
    if (slot_kind(slot) == SLOT_THREAD)
        return (struct decoded_boundary){.end_ticks = slot->a, .thread = slot->b};
    return (struct decoded_boundary){.dropped_calls = slot->a, .thread = slot->b};
}

/* Of a POLLS slot. Both are 0 if its companion is missing. */
struct decoded_polls {
    uint64_t calls, inside_ticks;
};

static inline struct decoded_polls decode_polls(const struct slot *slot, const struct slot *end)
{
    const struct slot *figures = slot_companion(slot, end, SLOT_FIGURES);
    return figures ? (struct decoded_polls){figures->a, figures->b} : (struct decoded_polls){0};
}

/* How many calls of the program a slot stands for. */
static inline uint64_t slot_calls(const struct slot *slot, const struct slot *end)
{
    return slot_kind(slot) == SLOT_POLLS ? decode_polls(slot, end).calls
                                         : slot_is(slot, KIND_RETURNED);
}
