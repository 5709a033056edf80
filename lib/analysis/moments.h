/* What changes on a thread apart from its calls: its region, whether it is on the CPU, and its
 * samples. A moment holds the whole state, so a walk can begin at any of them. */
#pragma once

#include "lists/list.h"
#include "trace/events.h"

enum moment_state { MOMENT_RUNNING, MOMENT_SAMPLED, MOMENT_ASLEEP, MOMENT_PREEMPTED };

struct moment {
    int64_t ns;
    uint32_t region;    /* the innermost named one from now on, or TRACE_NONE */
    uint32_t site : 30; /* if it is a sample */
    uint32_t state : 2;
};

/* One thread's, in order of time: a part of its worker's list. Only the last part can grow. */
struct moment_list {
    struct list *all;
    uint64_t first, count;
};

static inline struct moment moment_at(const struct moment_list *moments, size_t index)
{
    return *(const struct moment *)list_at(moments->all, moments->first + index);
}

void moments_set_region(struct moment_list *moments, int64_t ns, uint32_t region);
void moments_add_sample(struct moment_list *moments, const struct sample *sample);

/* How many are not later than a time. */
size_t moments_until(const struct moment_list *moments, int64_t ns);
/* The state after the first `count` of them. */
struct moment state_after(const struct moment_list *moments, size_t count);
