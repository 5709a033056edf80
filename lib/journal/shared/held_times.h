/* With TRACE_SLOW_STEPS, a rank tells its keeper when its held steps were, so that only their
 * samples reach the log. The rank writes it. All zeros holds every time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_HELD_TIMES = 256 };

struct held_times {
    uint64_t settled_ticks; /* later times may yet be held */
    uint64_t count;         /* of all stretches so far, of which the newest are listed */
    struct held_stretch {
        uint64_t begin_ticks, end_ticks;
    } stretches[MOST_HELD_TIMES];
};

/* Of the time since the last call. */
void held_times_settle(struct held_times *times, uint64_t until_ticks, bool is_held);

bool time_is_settled(const struct held_times *times, uint64_t ticks);
/* In any part. Times before the oldest stretch that is listed may have been. */
bool time_may_be_held(const struct held_times *times, uint64_t from_ticks, uint64_t to_ticks);
