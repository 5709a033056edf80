/* An MPI call that ends a function may be compiled as a jump. It then returns to that function's
 * caller, and the return address names a call that is not MPI's. */
#pragma once

#include "symbols/object.h"

/* For a return address with which the tracer was entered: adds the frames of the functions that
 * jumped there, innermost first. It adds none if the tracer was called directly. */
void add_tail_call_frames(struct object *object, uint64_t return_address, struct frames *frames);
