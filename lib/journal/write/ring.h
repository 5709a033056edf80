/* Appending to a ring. One thread writes a ring at a time, and this is its hot path.
 *
 * A ring has RING_SEGMENTS segments. A full one goes to the spool, or in a flight recorder stays
 * until its turn comes again. */
#pragma once

#include "base/hints.h"
#include "journal/format/layout.h"
#include "journal/format/slow_steps.h"
#include "journal/write/pauses.h"

/* A part and its companions share a segment, and a call shares one with its first two parts, so
 * that no kill leaves half of an MPI_Sendrecv. */
enum { PART_ROOM = 3, EVENT_ROOM = 1 + 2 * PART_ROOM, MIN_SEGMENT_SLOTS = 2 * MAX_POLL_SITES + 8 };

struct ring {
    struct slot *cursor, *segment_end;
    uint64_t position_bias; /* added to an address, gives its position */
    struct ring_header *header;
    struct journal_writer *writer;
    uint32_t index;
    uint64_t spooled;        /* the position up to which the spool has it */
    uint64_t tallied;        /* the same for the running figures */
    bool profile_slots;      /* the segment holds slots that the spool need only get the sums of */
    uint64_t poll_end_ticks; /* of the latest unsuccessful poll */
    struct pauses pauses;
    struct sieve_state sieve; /* at the tail */
};

/* Never fails: what cannot be stored is dropped and counted. errno is kept. */
void ring_next_segment(struct ring *ring);
void ring_flush_polls(struct ring *ring);
/* `poll` is a complete CALL slot. */
void ring_add_poll(struct ring *ring, struct slot poll);

static inline uint64_t ring_position(const struct ring *ring)
{
    return (uintptr_t)ring->cursor + ring->position_bias;
}

/* The head moves last, so a rank that is killed leaves no half-written slot visible. */
static inline void ring_commit(struct ring *ring)
{
    __atomic_store_n(&ring->header->head, ring_position(ring), __ATOMIC_RELEASE);
}

static inline void ring_reserve(struct ring *ring, int slots)
{
    if (UNLIKELY(ring->cursor + slots > ring->segment_end))
        ring_next_segment(ring);
}

/* Into reserved room. */
static inline void ring_put(struct ring *ring, struct slot slot)
{
    if (UNLIKELY(slot_scope(&slot) == SCOPE_PROFILE || slot_scope(&slot) == SCOPE_PROVISIONAL))
        ring->profile_slots = true;
    *ring->cursor++ = slot;
}

/* Leaves room for two companions. */
static inline void ring_put_part(struct ring *ring, struct slot part)
{
    ring_reserve(ring, PART_ROOM);
    ring_put(ring, part);
}

/* Anything that shows in the trace ends a run of polls. */
static inline void ring_put_event(struct ring *ring, struct slot event)
{
    if (UNLIKELY(ring->header->poll_count) && slot_kind(&event) != SLOT_CALL_THROTTLED)
        ring_flush_polls(ring);
    ring_reserve(ring, EVENT_ROOM);
    ring_put(ring, event);
}

/* The same, with no look at the slot's kind and scope. */
static inline void ring_put_traced_call(struct ring *ring, struct slot call)
{
    if (UNLIKELY(ring->header->poll_count))
        ring_flush_polls(ring);
    ring_reserve(ring, EVENT_ROOM);
    *ring->cursor++ = call;
}

static inline void ring_put_intent(struct ring *ring, struct slot part)
{
    uint64_t count = ring->header->intent_count;
    if (LIKELY(count < MAX_INTENTS))
        ring->header->intents[count] = part;
    ring->header->intent_count = count + 1;
}

/* Makes a call visible as in progress. Commit all slots and put the intents first. */
static inline void ring_show_call(struct ring *ring, struct slot call)
{
    ring->header->call = call;
    __atomic_store_n(&ring->header->call_position, ring_position(ring), __ATOMIC_RELEASE);
}
