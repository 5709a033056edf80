/* The gate: whether this process records, and into what. All functions are thread-safe. */
#pragma once

#include "record/recorder.h"

/* A wrapper reads one word: the scope, two flags and the number of the bracket. A thread that has
 * prepared for a value of it takes the fast path for as long as that value stands. */
enum { GATE_SCOPE = 3, GATE_OFF = 4, GATE_SELECTIVE = 8, GATE_BRACKET = 16 };

extern INTERNAL uint64_t gate_word;

static inline uint64_t gate_read(void)
{
    return __atomic_load_n(&gate_word, __ATOMIC_ACQUIRE);
}

enum gate_bit { GATE_TRACE, GATE_PROFILE };

/* Returns what the bit was. */
bool gate_set(enum gate_bit bit, bool on);

enum gate_opening { OPEN_FOR_ALL, OPEN_UNLESS_STOPPED, OPEN_FOR_PROFILE, SHUT_UNTIL_STARTED };

/* The gate keeps *saved up to date, for whoever reads the journal. While it is selective, every
 * call takes the slow path. */
void gate_switch_on(enum gate_opening opening, struct gate_state *saved, bool selective);
void gate_stop_selecting(void);
/* For good, even if it has not been on yet. */
void gate_switch_off(void);
/* In a forked child. */
void gate_abandon(void);

/* The gate's state, with the times counted up to now. */
struct gate_state gate_state_at(uint64_t ticks);

/* One thread's. All zeros is none yet. */
struct gate_copy {
    struct gate_state state;
    uint64_t updates;
};

/* The same, but it takes the lock only if the gate has moved. While another thread moves it, the
 * times may be a few ticks ahead of those that a later call gives. */
struct gate_state gate_state_from_copy(struct gate_copy *copy, uint64_t ticks);

/* From now on the ring's header is told when its bracket ends. */
void gate_watch(struct ring *ring);

/* Puts the ring into the open bracket, unless it is in that one already. Returns the gate's word.
 * *announcement is the BRACKET slot that the ring must get, or padding. */
uint64_t gate_join_bracket(struct ring *ring, uint64_t *joined_bracket, struct slot *announcement);
