/* Judges each step as it ends, for TRACE_SLOW_STEPS; journal/format/slow_steps.h has the scheme.
 * One thread at a time. */
#pragma once

#include <stdint.h>

/* On the thread that called MPI_Init. */
void slow_steps_start(void);
/* That ends the step before it. */
void slow_steps_begin_step(uint64_t number, uint64_t ticks);
/* The last step has no end, and is never judged. */
void slow_steps_stop(void);
