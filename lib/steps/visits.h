/* One rank's steps: its visits to a place, counted from the archive as TRACE_STEPS counts them. */
#pragma once

#include "steps/steps.h"

struct rank_steps {
    step_list list;
    bool is_from_start; /* the archive has all that the rank did before its last step */
    bool may_differ; /* from the run's count, in which inlining or Python can join or part calls */
};

/* Without a place it takes the archive's own marks. The caller frees the list. */
bool count_visits(struct trace *trace, const struct steps *place, uint32_t rank,
                  struct rank_steps *steps, struct error *error);

/* By region: whether it is a call that `enter=` heeds. The caller frees the array. */
bool *heeded_regions(const struct trace *trace);

static inline bool is_python_site(const struct trace *trace, uint32_t site)
{
    return trace->is_ours && site && site < trace->links.list.count &&
           !*trace->links.list.items[site].object;
}

/* The next frame outwards that may be a step's place, or NO_CALLER. Those that lead to MPI_Init,
 * whose site is given, are visited only once. */
uint32_t next_place(const struct trace *trace, uint32_t site, uint32_t init_site);
