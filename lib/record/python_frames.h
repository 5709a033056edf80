/* Walks the calling thread's own Python frames, from the innermost. They cannot change while the
 * thread is in a call, so this takes no GIL, and it writes nothing to the interpreter.
 *
 * An activation is one call of the interpreter's C function that evaluates bytecode. It runs one
 * frame, and since Python 3.11 also those that the frame calls directly. */
#pragma once

#include "record/python_layout.h"

struct python_frame {
    const char *code;
    int instruction;
    uint32_t activation; /* how many lie further in */
};

struct python_walk {
    const struct python *python;
    const char *frame, *cframe;
    uint32_t activation;
};

/* Whether this thread is shutting the interpreter down. */
bool python_runs_exit(const struct python *python);

/* Up to 3.8, Python's shutdown frees a daemon thread's innermost frame at any moment. The other
 * frames, and all code, are held by their callers. So a walk there starts from a copy. */
struct frame_copy {
    uintptr_t words[16];
};

/* A thread that is not Python's has no frames. `copy` must outlast the walk. */
struct python_walk python_walk_begin(const struct python *python, struct frame_copy *copy);
/* Reads up to `room` frames, and returns their number. */
size_t python_walk_frames(struct python_walk *walk, struct python_frame *frames, size_t room);

/* Before Python 3.11, nothing tells where on the C stack an activation lies. */
static inline bool python_locates_activations(const struct python *python)
{
    return python->at.code_bytecode;
}

/* How many activations lie below an address on the C stack. */
uint32_t python_activations_below(struct python_walk walk, uintptr_t stack_address);
