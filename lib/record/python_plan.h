/* Which frames of a native path stay, and where among the Python frames they belong. */
#pragma once

#include "record/paths.h"
#include "record/python_layout.h"

/* Neighbouring native frames that stay, innermost first. */
struct native_stretch {
    const struct path_node *nodes;
    size_t count;
    uint32_t activations_inside; /* as python_frames.h counts them */
};

struct python_plan {
    const struct python *python;
    uint32_t without_frames; /* the path of a call for which Python has no frames */
    bool is_cut;
    size_t most_frames; /* of Python's, if the path is cut among them */
    size_t kept_count;
    ARRAY(struct native_stretch) stretches; /* innermost first */
};

/* For the path that the calling thread is on, with the stack pointer of each frame. It lasts as
 * long as the process. NULL if the native path is all that can be told. */
const struct python_plan *python_plan_for(uint32_t native_path, const uintptr_t *stack_pointers);
