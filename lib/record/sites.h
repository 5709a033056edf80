/* Numbers for call sites, as slot.h lays them out. Thread-safe. */
#pragma once

#include <stdint.h>

/* With no path. Unless calls have paths, it prepares the thread's fast path for that object. */
uint64_t site_of(uintptr_t return_address);
/* May be called before MPI_Init. */
uint64_t site_at_line(const char *file, uint32_t line);
/* Defines those that were made before MPI_Init. */
void sites_catch_up(void);

/* For a call that came through a wrapper of the program's or of another tool's: where that wrapper
 * was called. For any other, the same address. */
uintptr_t caller_beyond_wrapper(unsigned function, uintptr_t return_address);
