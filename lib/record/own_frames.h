/* Which frames of a stack belong on a call's path: not the tracer's, MPI's, or the C library's
 * start-up code. */
#pragma once

#include "record/paths.h"
#include "unwind/walk.h"

/* With room for frames that are left out. */
enum { MAX_STACK_FRAMES = MAX_PATH_DEPTH + 128 };

struct own_frames {
    uint64_t sites[MAX_STACK_FRAMES]; /* innermost first */
    uintptr_t stack_pointers[MAX_STACK_FRAMES];
    size_t count;
    size_t deciding_words; /* the walk's later words make no difference */
    bool is_cut, is_too_deep;
    bool has_plugin;     /* among all frames that were looked at */
    bool is_provisional; /* cut, though it might not be the next time */
};

struct stack_frames {
    struct stack_frame {
        uintptr_t return_address, stack_pointer;
        size_t word_count; /* that the walk had read to get here */
        bool is_glue;
    } list[MAX_STACK_FRAMES];
    size_t count;
    enum walk_step ending;
    bool in_handler, may_be_in_malloc;
    struct own_frames own;
};

/* Takes a walk that has just begun to its end. */
void frames_collect(struct stack_frames *frames, struct walk *walk);

/* For the call of that function that returns to that address. There is always one frame, and at
 * most `depth`. The result lies in `frames`. */
const struct own_frames *frames_choose(struct stack_frames *frames, unsigned function,
                                       uintptr_t return_address, size_t depth);
