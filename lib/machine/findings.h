/* Says plainly where the machine, and not the program's calls, shaped a run. */
#pragma once

#include "base/notes.h"
#include "machine/usage.h"

struct rank_on_host {
    uint32_t rank;
    const char *host;
    const struct rank_usage *usage;
};

typedef ARRAY(struct rank_on_host) hosted_ranks;

/* Adds at most one note each on shared cores, descheduled ranks, threads that lack cores, idle
 * threads and what the samples lack. It reorders the ranks. */
void note_machine(struct notes *notes, hosted_ranks *ranks);

bool was_descheduled(const struct rank_usage *usage);
bool has_idle_workers(const struct rank_usage *usage);
