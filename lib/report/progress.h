/* One line of progress on stderr: only on a terminal, and only once work has taken a while. */
#pragma once

#include <stdint.h>

/* Reads the clock, so call it for every few thousand items of work. Not for several threads. */
void progress_show(const char *activity, uint64_t done, uint64_t total);
/* Call before any other output. */
void progress_clear(void);
