/* Recording one call: enter, begin, the real call, end, any parts, leave.
 *
 * The fast path takes no lock, makes no system call and leaves errno alone. */
#pragma once

#include "record/gate.h"
#include "record/stacks.h"
#include "record/thread.h"

struct call {
    enum scope scope; /* SCOPE_NONE if it is not recorded */
    uint64_t head;    /* of its slot */
    struct ring *ring;
};

void call_return_to_outer(struct call call, uint64_t duration_ticks);

static inline enum scope call_scope(const struct call *call)
{
    return call->scope;
}

static inline bool call_is_traced(const struct call *call)
{
    return call_scope(call) == SCOPE_TRACE;
}

/* Never where calls have paths. */
static inline bool is_from_last_object(struct caller caller)
{
    return caller.return_address - self.code_begin < self.code_bytes;
}

/* Whether the thread is prepared for the gate as it stands, with that scope, and for this caller.
 */
static inline bool call_is_ready(enum scope scope, struct caller caller)
{
    uint64_t word = gate_read();
    return word == self.ready_word && (word & GATE_SCOPE) == scope && !self.frame &&
           (!scope || is_from_last_object(caller) || self.stacks);
}

static inline void call_enter_as(struct call *call, enum scope scope, uint64_t head,
                                 struct caller caller)
{
    *call = (struct call){scope, head, self.ring};
    self.frame = caller.frame;
    self.return_address = caller.return_address;
    if (scope)
        call->ring->header->intent_count = 0;
}

/* After call_is_ready. With a constant scope, all that the other scopes need falls away. */
static inline void call_enter_ready(struct call *call, enum scope scope, unsigned function,
                                    struct caller caller)
{
    uint64_t site = !scope || UNLIKELY(is_from_last_object(caller))
                        ? caller.return_address + self.site_bias
                        : site_on_path(function, caller.return_address);
    uint64_t head = event_slot(SLOT_CALL, scope, function, site, 0, 0, 0).head;
    call_enter_as(call, scope, scope ? head : 0, caller);
}

/* Returns false if the tracer is off, or if it is MPI itself that makes the call. */
bool call_enter(struct call *call, unsigned function, bool from_c, struct caller caller);

/* What the call waits for. Only for a recorded call, before it begins. */
static inline void call_intend(struct call *call, enum slot_kind kind, uint64_t id,
                               struct envelope envelope, uint64_t bytes)
{
    ring_put_intent(call->ring, part_slot(kind, call_scope(call), id, envelope, bytes));
}

/* The same, and cheaper, if the call has no intent yet. */
static inline void call_intend_first(struct call *call, enum slot_kind kind, uint64_t id,
                                     struct envelope envelope, uint64_t bytes)
{
    call->ring->header->intents[0] = part_slot(kind, call_scope(call), id, envelope, bytes);
    call->ring->header->intent_count = 1;
}

static inline void call_begin_at(struct call *call, uint64_t ticks)
{
    /* As event_slot makes it. Two loads of a byte cost less than taking the region apart. */
    const uint8_t *region = (const uint8_t *)&self.region;
    struct slot slot = {call->head, ticks << 8 | region[1], region[0]};
    ring_show_call(call->ring, slot);
}

static inline void call_begin(struct call *call)
{
    if (call->scope)
        call_begin_at(call, clock_ticks());
}

/* Returns the call's slot. An idle call is an unsuccessful poll, which has no parts. */
static inline struct slot call_end(struct call *call, bool idle)
{
    if (!call->scope)
        return (struct slot){0};
    uint64_t ticks = clock_ticks();
    struct slot slot = call->ring->header->call;
    event_set_end(&slot, ticks);
    if (idle && slot_kind(&slot) == SLOT_CALL && !self.nested)
        ring_add_poll(call->ring, slot);
    else if (call_is_traced(call))
        ring_put_traced_call(call->ring, slot);
    else
        ring_put_event(call->ring, slot);
    return slot;
}

/* Only for a recorded call, after it ends. */
static inline void call_add(struct call *call, enum slot_kind kind, uint64_t id,
                            struct envelope envelope, uint64_t bytes)
{
    ring_put_part(call->ring, part_slot(kind, call_scope(call), id, envelope, bytes));
}

/* Adds a slot of any scope, and its companion if count is 2, to a call that has ended, recorded or
 * not. */
static inline void call_add_slots(struct call *call, struct slot slot, struct slot companion,
                                  size_t count)
{
    if (UNLIKELY(!call->scope)) {
        thread_put((struct slot[]){slot, companion}, count);
        return;
    }
    ring_put_part(call->ring, slot);
    if (UNLIKELY(count > 1))
        ring_put(call->ring, companion);
}

static inline void call_add_slot(struct call *call, struct slot slot)
{
    call_add_slots(call, slot, slot, 1);
}

static inline void call_leave(struct call *call, const struct slot *ended)
{
    if (call->scope)
        ring_commit(call->ring);
    self.frame = 0;
    if (UNLIKELY(self.nested))
        call_return_to_outer(*call, event_duration(ended));
}

/* The same for calls that have no parts, out of line and with throttling. */
bool plain_call_enter(struct call *call, unsigned function, bool from_c, struct caller caller);
void plain_call_leave(struct call *call);
