#include "record/thread.h"

#include "base/stack.h"
#include "record/gate.h"
#include "record/regions.h"
#include "record/selection.h"
#include "record/stacks.h"

_Thread_local struct thread self;

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct ring *) spare_rings;
static uint64_t thread_count;
static pthread_key_t ending_key;

/* The ring goes to the next new thread as it is, so short-lived threads share a location. */
static void thread_ends(void *context)
{
    struct thread_details *details = context;
    regions_end_all(false);
    if (self.ring && !(gate_read() & GATE_OFF)) {
        struct ring_header *header = self.ring->header;
        header->call_position = NO_POSITION;
        ring_flush_polls(self.ring);
        if (!header->bracket_end_ticks)
            header->bracket_end_ticks = clock_ticks();
        header->thread_ended = true;
        journal_watch_ring(self.ring, false);
        pthread_mutex_lock(&spare_lock);
        *ARRAY_PUSH(&spare_rings) = self.ring;
        pthread_mutex_unlock(&spare_lock);
    }
    ARRAY_FREE(&details->outer_calls);
    ARRAY_FREE(&details->regions);
    map_free(&details->short_visits);
    for (int use = 0; use < SPARE_USES; use++)
        free(details->spare_blocks[use]);
    free(details);
    stacks_release();
    self = (struct thread){0};
}

static void make_ending_key(void)
{
    pthread_key_create(&ending_key, thread_ends);
}

struct thread_details *thread_details(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!self.details) {
        self.details = allocate(1, sizeof *self.details);
        self.details->short_visits = (struct map)MAP_OF(uint64_t, uint64_t);
        pthread_once(&once, make_ending_key);
        pthread_setspecific(ending_key, self.details);
    }
    return self.details;
}

static void take_ring(void *context)
{
    (void)context;
    thread_details();
    pthread_mutex_lock(&spare_lock);
    uint64_t number = thread_count++;
    struct ring *ring = spare_rings.count ? spare_rings.items[--spare_rings.count] : NULL;
    if (!ring)
        gate_watch(ring = journal_add_ring(recorder.journal));
    pthread_mutex_unlock(&spare_lock);
    ring_put_event(ring,
                   plain_slot(SLOT_THREAD, SCOPE_NONE, 0, ring->header->bracket_end_ticks, number));
    ring_commit(ring);
    ring->header->thread = number;
    ring->header->thread_ended = false;
    journal_watch_ring(ring, true);
    self.ring = ring;
}

struct ring *thread_ring(void)
{
    if (!self.ring)
        with_room_on_stack(take_ring, NULL);
    return self.ring;
}

/* Returns whether the thread has come to a new step. */
static bool join_step(struct current_step *step)
{
    uint64_t *joined = &self.details->joined_step;
    if (!selection_step_is_new(*joined, step))
        return false;
    struct slot slot = step_slot(step->number, step->number == *joined + 1 ? step->begin_ticks : 0,
                                 step->began_in_trace ? step->begin_ticks : 0);
    *joined = step->number;
    thread_put(&slot, 1);
    return true;
}

uint64_t thread_join_bracket(void)
{
    uint64_t word = gate_read();
    if (!self.frame && thread_has_callback_edge())
        regions_settle_callback((word & GATE_SCOPE) == SCOPE_TRACE &&
                                word / GATE_BRACKET == self.details->joined_bracket);
    if ((word & GATE_SCOPE) == SCOPE_NONE)
        return word;
    struct ring *ring = thread_ring();
    if ((word & GATE_SCOPE) != SCOPE_TRACE)
        return word;
    struct current_step step;
    if (word / GATE_BRACKET == self.details->joined_bracket) {
        if ((word & GATE_SELECTIVE) && join_step(&step) &&
            settings_keep_only_slow_steps(&recorder.settings))
            regions_repeat_for_step(step.begin_ticks);
        return word;
    }
    struct slot announcement;
    word = gate_join_bracket(ring, &self.details->joined_bracket, &announcement);
    if (slot_kind(&announcement) == SLOT_BRACKET) {
        thread_put(&announcement, 1);
        join_step(&step);
        regions_enter_again(0, announcement.b);
    }
    return word;
}

static bool in_call(const struct ring *ring)
{
    return ring->header->call_position == ring_position(ring);
}

void thread_interrupt_call(void)
{
    struct ring *ring = self.ring;
    if (!ring || !in_call(ring))
        return;
    struct slot call = ring->header->call;
    if (slot_kind(&call) != SLOT_CALL || slot_scope(&call) != SCOPE_TRACE)
        return;
    ring_put_event(ring, slot_as(call, SLOT_CALL_ENTER, SCOPE_TRACE));
    ring_commit(ring);
    ring_show_call(ring, slot_as(call, SLOT_CALL_LEAVE, SCOPE_TRACE));
}

void thread_put(const struct slot *slots, size_t count)
{
    struct ring *ring = thread_ring();
    bool shows_in_trace = slot_scope(slots) == SCOPE_TRACE;
    if (shows_in_trace)
        thread_interrupt_call();
    bool was_in_call = in_call(ring);
    if (shows_in_trace)
        ring_put_event(ring, slots[0]);
    else
        ring_put_part(ring, slots[0]);
    for (size_t i = 1; i < count; i++)
        ring_put(ring, slots[i]);
    ring_commit(ring);
    if (was_in_call)
        ring_show_call(ring, ring->header->call);
}

static void flush(void *context)
{
    (void)context;
    journal_save(recorder.journal);
}

void thread_flush(void)
{
    with_room_on_stack(flush, NULL);
}

bool thread_mute(void)
{
    bool was_muted = self.muted;
    self.muted = true;
    self.ready_word = 0;
    return was_muted;
}

void thread_unmute(bool was_muted)
{
    self.muted = was_muted;
}
