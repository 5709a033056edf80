/* The slow path of a call: the first one in a bracket, nested ones, and selective tracing. */
#include "record/call.h"

#include "base/hash.h"
#include "record/objects.h"
#include "record/paths.h"
#include "record/selection.h"
#include "record/sites.h"

#include <errno.h>
#include <execinfo.h>
#include <gnu/libc-version.h>

static bool outer_is_recorded(void)
{
    return self.ring && self.ring->header->call_position == ring_position(self.ring);
}

static void set_outer_aside(void)
{
    thread_interrupt_call();
    struct outer_call outer = {.frame = self.frame,
                               .return_address = self.return_address,
                               .recorded = outer_is_recorded()};
    if (outer.recorded) {
        outer.slot = self.ring->header->call;
        self.ring->header->call_position = NO_POSITION;
    }
    struct thread_details *details = thread_details();
    *ARRAY_PUSH(&details->outer_calls) = outer;
    self.nested = true;
}

void call_return_to_outer(struct call call, uint64_t duration_ticks)
{
    struct thread_details *details = self.details;
    struct outer_call outer = details->outer_calls.items[--details->outer_calls.count];
    self.nested = details->outer_calls.count > 0;
    self.frame = outer.frame;
    self.return_address = outer.return_address;
    if (!outer.recorded)
        return;
    if (call_scope(&call)) {
        enum scope scope =
            call_scope(&call) == SCOPE_PROVISIONAL ? SCOPE_PROVISIONAL : SCOPE_PROFILE;
        thread_put((struct slot[]){plain_slot(SLOT_TALLY, scope, 0,
                                              tally_details(ROW_NESTED, 0, 0, false), 0),
                                   plain_slot(SLOT_FIGURES, scope, 0, 0, duration_ticks)},
                   2);
    }
    self.ring->header->intent_count = 0;
    ring_show_call(self.ring, outer.slot);
}

/* A call from deeper in the stack is a callback's, unless a walk up the whole stack misses the
 * outer call. A whole walk ends in libc, which starts both the program and its threads. */
static bool is_off_the_stack(uintptr_t return_address, struct caller caller)
{
    enum { MOST_FRAMES = 128 };
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    /* The new call may come from the same line. */
    int wanted = 1 + (caller.return_address == return_address);
    for (int i = 0; i < count; i++)
        if ((uintptr_t)frames[i] == return_address && !--wanted)
            return false;
    return count > 1 && count < MOST_FRAMES &&
           object_at((uintptr_t)frames[count - 2]) == object_at((uintptr_t)gnu_get_libc_version);
}

/* The call may have failed on a truncated message, which used up its place, and as a Sendrecv it
 * may have sent one. So no later place on those channels is certain. */
static void doubt_channels(const struct ring_header *header)
{
    if (!header->intent_count || slot_kind(header->intents) != SLOT_RECV ||
        !part_id(header->intents))
        return;
    ring_put_part(self.ring, slot_as(header->intents[0], SLOT_IRECV, SCOPE_NONE));
    if (header->intent_count > 1) {
        const struct slot *send = &header->intents[1];
        ring_put_part(self.ring,
                      part_slot(SLOT_OUTSIDE_SENDS, SCOPE_NONE, 0, part_envelope(send), 1));
        ring_put(self.ring, plain_slot(SLOT_SPAN, SCOPE_NONE, 0, 2 * part_id(send), INT64_MAX));
    }
}

/* An error handler may leave a call by longjmp or an exception. When that was is unknown. */
static void end_abandoned_calls(struct caller caller)
{
    while (self.frame &&
           (self.frame <= caller.frame || is_off_the_stack(self.return_address, caller))) {
        if (outer_is_recorded()) {
            ring_put_event(self.ring, self.ring->header->call);
            doubt_channels(self.ring->header);
            ring_commit(self.ring);
        }
        self.frame = 0;
        if (self.nested)
            call_return_to_outer((struct call){0}, 0);
        recorder.call_abandoned();
    }
}

#define PASS_THROUGH UINT64_MAX

/* Gives the head of the call's slot, or PASS_THROUGH. */
static uint64_t admit(unsigned function, bool from_c, struct caller caller)
{
    if (self.frame > caller.frame && from_c && mpi_itself_calls(function, caller.return_address))
        return PASS_THROUGH;
    end_abandoned_calls(caller);
    bool selective = (gate_read() & GATE_SELECTIVE) && !self.muted;
    uintptr_t origin = selective || ((gate_read() & GATE_SCOPE) && !paths_are_recorded())
                           ? caller_beyond_wrapper(function, caller.return_address)
                           : caller.return_address;
    uint64_t site = selective && selection_needs_path() && stacks_prepare()
                        ? site_on_path(function, caller.return_address)
                        : NO_PATH;
    if (selective)
        selection_count_visit(function, origin, (uint32_t)site);
    uint64_t word = self.muted ? 0 : thread_join_bracket();
    enum scope scope = word & GATE_SCOPE;
    if (selective && scope == SCOPE_TRACE && !selection_traces(function))
        scope = SCOPE_PROFILE;
    if (self.frame)
        set_outer_aside();
    self.ready_word = (word & (GATE_SELECTIVE | GATE_OFF)) || thread_has_callback_edge() ? 0 : word;
    if (!scope)
        return 0;
    if (!site)
        site = paths_are_recorded() && stacks_prepare()
                   ? site_on_path(function, caller.return_address)
                   : site_of(origin);
    return event_slot(SLOT_CALL, scope, function, site, 0, 0, 0).head;
}

bool call_enter(struct call *call, unsigned function, bool from_c, struct caller caller)
{
    uint64_t word = gate_read();
    if (word & GATE_OFF) {
        recorder_admit_giving_up();
        return false;
    }
    if (call_is_ready(word & GATE_SCOPE, caller)) {
        call_enter_ready(call, word & GATE_SCOPE, function, caller);
        return true;
    }
    int saved_errno = errno;
    struct slot slot = {.head = admit(function, from_c, caller)};
    errno = saved_errno;
    if (slot.head != PASS_THROUGH)
        call_enter_as(call, slot_scope(&slot), slot.head, caller);
    return slot.head != PASS_THROUGH;
}

static bool may_throttle(const struct call *call)
{
    struct slot slot = {.head = call->head};
    return call_is_traced(call) && function_table[event_function(&slot)].role == ROLE_LOCAL;
}

/* By site, since calls that come by ever new paths must be throttled too. */
static uint64_t throttle_key(const struct call *call)
{
    struct slot slot = {.head = call->head};
    if (recorder.settings.traceback_level)
        return call->head;
    return hash_mix(site_frame_key(event_site(&slot)), event_function(&slot));
}

bool plain_call_enter(struct call *call, unsigned function, bool from_c, struct caller caller)
{
    if (!call_enter(call, function, from_c, caller))
        return false;
    if (may_throttle(call) && is_throttled(throttle_key(call))) {
        call->scope = SCOPE_PROFILE;
        call->head =
            slot_as((struct slot){.head = call->head}, SLOT_CALL_THROTTLED, call->scope).head;
    }
    call_begin(call);
    return true;
}

void plain_call_leave(struct call *call)
{
    struct slot ended = call_end(call, false);
    if (may_throttle(call))
        count_towards_throttle(throttle_key(call), event_duration(&ended));
    call_leave(call, &ended);
}
