/* What the recorder keeps for each thread. */
#pragma once

#include "record/gate.h"
#include "record/recorder.h"
#include "record/spare_memory.h"

/* A call in progress, set aside while its callback makes another. */
struct outer_call {
    uintptr_t frame, return_address;
    struct slot slot;
    bool recorded;
};

struct open_region {
    uint32_t name;
    uint64_t site; /* 0 until the return address has been looked up */
    uintptr_t return_address;
    struct gate_state at_begin;
    uint64_t begin_ticks;
    bool throttled;
};

struct thread_details {
    uint64_t joined_bracket, joined_step;
    ARRAY(struct outer_call) outer_calls;
    ARRAY(struct open_region) regions;
    struct slot callback_edge; /* the outermost region edge inside the last call, or padding */
    struct map short_visits;   /* from a site, and for regions a name, to their number */
    struct spare_block *spare_blocks[SPARE_USES];
    /* These spare regions the process's locks. */
    struct gate_copy gate;
    struct known_region {
        struct name name;
        uint32_t number;
    } known_regions[64];
};

/* Small, because a library that is opened late gets little static thread-local storage. */
struct thread {
    uint64_t ready_word;              /* the gate's word for which the fast path is prepared */
    uintptr_t frame, return_address;  /* of the call in progress; the frame is 0 if there is none */
    uintptr_t code_begin, code_bytes; /* of the object that called last */
    uint64_t site_bias;               /* added to an address in it, gives the site */
    struct thread_stacks *stacks;     /* NULL until it needs a call path */
    struct ring *ring;
    struct thread_details *details;
    uint16_t region;
    bool nested; /* there are outer calls */
    bool muted;  /* inside one of the program's hooks */
};

extern INTERNAL _Thread_local __attribute__((tls_model("initial-exec"))) struct thread self;

static inline bool thread_has_callback_edge(void)
{
    return self.details && slot_kind(&self.details->callback_edge) != SLOT_PADDING;
}

/* These two make theirs on first use, and give it up when the thread ends. */
struct thread_details *thread_details(void);
struct ring *thread_ring(void);

/* Returns the gate's word. If that says to trace, the thread's ring has joined the bracket and
 * the step. */
uint64_t thread_join_bracket(void);

/* Commits a slot and up to two companions that belong to no call. One in progress stays so. */
void thread_put(const struct slot *slots, size_t count);

/* Puts the entry of the call in progress into the trace, since more is about to happen in it. */
void thread_interrupt_call(void);

/* Brings the run folder up to date with all that is recorded. */
void thread_flush(void);

/* For the length of a hook of the program. Returns what to pass to thread_unmute. */
bool thread_mute(void);
void thread_unmute(bool was_muted);
