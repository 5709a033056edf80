/* Gives a call the path that is on its thread's stack. */
#pragma once

#include "record/recorder.h"

enum { NOT_AN_MPI_FUNCTION = MAX_FUNCTIONS };

/* Whether calls get paths: for TRACE_CALL_PATHS, or just enough of them for TRACEBACK_LEVEL. */
static inline bool paths_are_recorded(void)
{
    return recorder.settings.call_paths != NO || recorder.settings.traceback_level;
}

/* Makes self.stacks, if the thread has none. False if there is no memory for it. */
bool stacks_prepare(void);
void stacks_release(void);

/* The site of the call in progress that returns to that address. Only with self.stacks.
 * It keeps errno, and for a stack that is known it takes no lock. */
INTERNAL uint64_t site_on_path(unsigned function, uintptr_t return_address);
