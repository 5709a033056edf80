/* Choosing calls without recompiling: triggers, the disable list, the program's filter, throttling.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns whether calls must be looked at one by one. */
bool selection_start(void);
/* Notes triggers that never fired. */
void selection_stop(void);

/* These three fire the triggers that are due. */
void selection_check_time(void);
void selection_count_visit(unsigned function, uintptr_t return_address, uint32_t path);
void selection_count_region(void); /* the one that the steps name */
/* Otherwise that path may be NO_PATH. */
bool selection_needs_path(void);

struct current_step {
    uint64_t number, begin_ticks;
    bool began_in_trace;
};

/* If a step with another number has begun, gives it. */
bool selection_step_is_new(uint64_t known_number, struct current_step *current);

bool selection_traces(unsigned function);

/* The key is any number that stands for a site. The counts are the calling thread's. */
bool is_throttled(uint64_t key);
void count_towards_throttle(uint64_t key, uint64_t duration_ticks);
