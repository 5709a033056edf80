/* What changes on a thread apart from its calls: its region, whether it is on the CPU, and its
 * samples. A moment holds the whole state, so a walk can begin at any of them. */
#pragma once

#include "trace/events.h"

enum moment_state { MOMENT_RUNNING, MOMENT_SAMPLED, MOMENT_ASLEEP, MOMENT_PREEMPTED };

struct moment {
    int64_t ns;
    uint32_t region;    /* the innermost named one from now on, or TRACE_NONE */
    uint32_t site : 30; /* if it is a sample */
    uint32_t state : 2;
};

/* One thread's, in order of time. */
typedef ARRAY(struct moment) moment_list;

void moments_set_region(moment_list *moments, int64_t ns, uint32_t region);
void moments_add_sample(moment_list *moments, const struct sample *sample);

/* How many are not later than a time. */
size_t moments_until(const moment_list *moments, int64_t ns);
/* The state after the first `count` of them. */
struct moment state_after(const moment_list *moments, size_t count);
