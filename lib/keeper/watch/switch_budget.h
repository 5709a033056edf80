/* Decides whether a thread can be sampled cheaply.
 *
 * Each switch of a sampled thread takes the kernel a few microseconds longer. So a thread may
 * switch ten times for each sample that was asked for, and is left alone while it switches more
 * often. The exception is a long wait in MPI, where a rank that yields loses nothing by it. */
#pragma once

#include "journal/format/layout.h"

struct switch_budget {
    int pid, thread_id;
    uint64_t ns_per_switch;
    int64_t credit; /* in switches */
    int64_t last_ns, pause_ns, paused_until_ns;
    uint64_t switches, ring_head; /* at last_ns */
};

struct switch_round {
    int64_t now_ns;
    bool was_sampled, has_all_switches;
    uint64_t switches, last_switch_ticks; /* of those that were seen; else the round's end */
    const struct ring_header *ring;       /* may be NULL */
};

void switch_budget_start(struct switch_budget *budget, int pid, int thread_id, uint64_t period_ns,
                         int64_t now_ns);
/* Whether to sample in the next round. */
bool switch_budget_allows(struct switch_budget *budget, const struct switch_round *round);

bool is_in_call_since(const struct ring_header *ring, uint64_t ticks);
