#include "record/gate.h"

uint64_t gate_word = GATE_OFF | GATE_BRACKET;
static uint64_t updates = 1;

struct watched_ring {
    struct ring *ring;
    struct watched_ring *next;
};

/* Nothing is allocated under the lock, since a lack of memory switches the gate off. */
static struct {
    pthread_mutex_t lock;
    bool bits[2], stopped_early, provisional, on, off_for_good, selective;
    uint64_t bracket_ticks;
    struct gate_state state, *saved;
    struct watched_ring *rings;
} gate = {.lock = PTHREAD_MUTEX_INITIALIZER};

static enum scope wanted_scope(void)
{
    if (!gate.on)
        return SCOPE_NONE;
    if (gate.bits[GATE_TRACE])
        return recorder.traced ? SCOPE_TRACE : SCOPE_PROFILE;
    return gate.bits[GATE_PROFILE] ? SCOPE_PROFILE
           : gate.provisional      ? SCOPE_PROVISIONAL
                                   : SCOPE_NONE;
}

static void update(uint64_t ticks)
{
    enum scope was = gate.state.scope, scope = wanted_scope();
    uint64_t bracket = gate_word & -(uint64_t)GATE_BRACKET;
    if (scope != was) {
        gate.state = gate_advanced_to(gate.state, ticks);
        gate.state.scope = scope;
    }
    if (scope == SCOPE_TRACE && was != SCOPE_TRACE) {
        bracket += GATE_BRACKET;
        gate.bracket_ticks = gate.state.since_ticks;
    } else if (was == SCOPE_TRACE && scope != SCOPE_TRACE) {
        for (struct watched_ring *watched = gate.rings; watched; watched = watched->next)
            if (!watched->ring->header->bracket_end_ticks)
                watched->ring->header->bracket_end_ticks = gate.state.since_ticks;
    }
    __atomic_store_n(&updates, updates + 1, __ATOMIC_RELAXED);
    if (gate.saved)
        *gate.saved = gate.state;
    uint64_t flags = (gate.on ? 0 : GATE_OFF) | (gate.selective ? GATE_SELECTIVE : 0);
    __atomic_store_n(&gate_word, bracket | flags | scope, __ATOMIC_RELEASE);
}

bool gate_set(enum gate_bit bit, bool on)
{
    pthread_mutex_lock(&gate.lock);
    /* Before MPI_Init, a program that restores the value must not shut a gate that would open. */
    bool was = gate.bits[bit] || (!gate.on && !gate.stopped_early);
    gate.bits[bit] = on;
    gate.provisional = false;
    gate.state.started |= on;
    if (bit == GATE_TRACE)
        gate.stopped_early = !on;
    uint64_t scope = gate.state.scope;
    update(clock_ticks());
    bool has_moved = gate.state.scope != scope;
    pthread_mutex_unlock(&gate.lock);
    if (has_moved)
        journal_alert_watcher(recorder.journal);
    return was;
}

void gate_switch_on(enum gate_opening opening, struct gate_state *saved, bool selective)
{
    pthread_mutex_lock(&gate.lock);
    bool untouched = !gate.stopped_early && !gate.state.started;
    gate.bits[GATE_TRACE] |=
        opening == OPEN_FOR_ALL || (opening == OPEN_UNLESS_STOPPED && untouched);
    gate.provisional = opening == OPEN_FOR_PROFILE && untouched;
    gate.on = !gate.off_for_good;
    gate.selective = selective;
    gate.saved = saved;
    update(recorder.born.ticks);
    pthread_mutex_unlock(&gate.lock);
}

void gate_stop_selecting(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.selective = false;
    update(clock_ticks());
    pthread_mutex_unlock(&gate.lock);
}

void gate_switch_off(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.on = false;
    gate.off_for_good = true;
    update(clock_ticks());
    gate.saved = NULL;
    pthread_mutex_unlock(&gate.lock);
}

void gate_abandon(void)
{
    /* Another thread of the parent may have held the lock. */
    gate.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gate.saved = NULL;
    gate.rings = NULL;
    gate_switch_off();
}

struct gate_state gate_state_at(uint64_t ticks)
{
    pthread_mutex_lock(&gate.lock);
    struct gate_state state = gate_advanced_to(gate.state, ticks);
    pthread_mutex_unlock(&gate.lock);
    return state;
}

struct gate_state gate_state_from_copy(struct gate_copy *copy, uint64_t ticks)
{
    if (copy->updates != __atomic_load_n(&updates, __ATOMIC_RELAXED)) {
        pthread_mutex_lock(&gate.lock);
        *copy = (struct gate_copy){gate.state, updates};
        pthread_mutex_unlock(&gate.lock);
    }
    return gate_advanced_to(copy->state, ticks);
}

void gate_watch(struct ring *ring)
{
    struct watched_ring *watched = allocate(1, sizeof *watched);
    pthread_mutex_lock(&gate.lock);
    *watched = (struct watched_ring){ring, gate.rings};
    gate.rings = watched;
    pthread_mutex_unlock(&gate.lock);
}

uint64_t gate_join_bracket(struct ring *ring, uint64_t *joined_bracket, struct slot *announcement)
{
    pthread_mutex_lock(&gate.lock);
    uint64_t word = gate_word;
    *announcement = (struct slot){0};
    if ((word & GATE_SCOPE) == SCOPE_TRACE && word / GATE_BRACKET != *joined_bracket) {
        *joined_bracket = word / GATE_BRACKET;
        *announcement = plain_slot(SLOT_BRACKET, SCOPE_TRACE, 0, ring->header->bracket_end_ticks,
                                   gate.bracket_ticks);
        ring->header->bracket_end_ticks = 0;
    }
    pthread_mutex_unlock(&gate.lock);
    return word;
}
