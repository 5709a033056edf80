/* Named regions and markers. They may be used before MPI_Init, and they keep errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A number from 1 that stands for the name. Names past the limit share the last one. */
uint32_t region_named(const char *name, size_t size);
uint32_t region_count(void);

/* `site` is 0 to use the return address. */
void region_begin(uint32_t name, uint64_t site, uintptr_t return_address);
void region_end(uint32_t name);
void region_mark(uint32_t name, uint64_t site, uintptr_t return_address);

/* At the start of a bracket: enters the regions that the thread is in. */
void regions_enter_again(size_t first_depth, uint64_t ticks);
/* The same at the start of a step. These count only if the steps before it are left out. */
void regions_repeat_for_step(uint64_t ticks);
/* Outside any call, if a callback of the last one began or ended a region. */
void regions_settle_callback(bool traced);
void regions_end_all(bool in_finalize);
/* Defines the names that were given before MPI_Init. */
void regions_catch_up(void);
