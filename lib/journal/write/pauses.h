/* Tells whether a thread worked or idled in the long pauses between its unsuccessful polls.
 *
 * Its CPU time says which, but reading that is a system call. So pauses are gathered until they
 * are several hundred times as long as that call, and are then judged together. */
#pragma once

#include "base/clock.h"

/* 10 to 30 microseconds. Linux makes the shortest sleep last 50. */
enum { LONG_PAUSE_TICKS = 1 << 15 };

/* Of one run of polls. All zeros is a run without long pauses. */
struct pauses {
    uint64_t idle_ticks, work_ticks;
    uint64_t unjudged_ticks; /* they get the next verdict, or else the last */
    bool any, were_idle;

    /* At the last reading of the CPU time, and since. */
    struct anchor read_at;
    int64_t cpu_ns;
    uint64_t polls, recent_ticks, recent_count;
};

/* `polls` is the length of the run so far. errno is kept. */
void pauses_add(struct pauses *pauses, uint64_t ticks, uint64_t polls);
/* Leaves nothing unjudged. */
void pauses_settle(struct pauses *pauses);
