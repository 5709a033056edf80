/* Walks up the calling thread's stack, and lists the words of it on which the result depends.
 *
 * It reads no memory that is not mapped, whatever the stack and the tables hold. It does not
 * allocate, and may change errno. */
#pragma once

#include "unwind/rules.h"

#include <stddef.h>

enum { MAX_WALK_WORDS = 2048 };

/* A return address, or the frame pointer of a frame that may vary in size. */
struct stack_word {
    const uintptr_t *address;
    uintptr_t value;
};

enum walk_step {
    WALK_GOES_ON,
    WALK_WHOLE, /* the last frame was the first of its process, thread or fibre */
    WALK_CUT    /* the last frame has a caller that cannot be found */
};

/* A register is read from the stack only if it is needed. */
struct lazy_register {
    enum { REGISTER_LOST, REGISTER_SAVED, REGISTER_KNOWN } state;
    uintptr_t value; /* its address, while it is saved */
};

struct walk {
    /* Of the frame that it has come to. Where a signal came, the instruction's address plus 1. */
    uintptr_t return_address;
    uintptr_t stack_pointer;
    bool was_interrupted; /* by a signal */
    bool is_glue;         /* no function of the program's: it starts a stack, or ends a handler */

    /* In the order of reading. Each one's address follows from the start and the values before it,
     * so another walk from the same start that finds these values has the same frames. */
    struct stack_word words[MAX_WALK_WORDS];
    size_t word_count;

    struct lazy_register registers[REGISTERS];
    struct frame_rules rules;
    bool has_rules;
    uintptr_t readable_page;

    uint64_t unloads;
    struct kept_rules {
        uintptr_t return_address;
        uint64_t unloads;
        struct frame_rules rules;
    } kept[256];
};

/* The first frame is that of the function that took the start. A walk is all zeros at first, and
 * keeps the rules that it has read for as long as the number of unloaded objects stays the same. */
void walk_begin(struct walk *walk, struct walk_start start, uint64_t unloads);
enum walk_step walk_to_caller(struct walk *walk);
