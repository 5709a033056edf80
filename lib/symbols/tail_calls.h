/* A call that ends a function may be compiled as a jump. The function then has no frame on the
 * stack, and its caller's return address names a call to something else than the next frame. */
#pragma once

#include "symbols/object.h"

/* Adds the frames of the functions that jumped, innermost first, and none after a direct call.
 * `inner_address` is as in struct code_call, or 0 if the tracer was entered. */
void add_tail_call_frames(struct object *object, uint64_t return_address, uint64_t inner_address,
                          struct frames *frames);
/* Whether a function of the program, and not of the tracer, begins at the address. */
bool is_programs_function(const struct object *object, uint64_t address);
