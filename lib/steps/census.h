/* How often and how evenly a few of the ranks visit each place. */
#pragma once

#include "steps/places.h"

struct place_count {
    uint32_t rank_count, first_rank; /* of those that visit it */
    uint64_t visits, most_visits;    /* the least and the most of any of them */
    uint64_t path_changes;           /* visits that came by another path than the one before */
    uint64_t first_event;
    int64_t span_ns; /* from the first visit to the last */
    /* The geometric mean of the intervals times their number. It is close to their sum if they are
     * even, far below it if visits come in bursts, and hardly moved by a few long ones. */
    double even_ns, even_outside_ns;
    bool holds_calls; /* as all places do but some regions */
    bool is_unfit;    /* TRACE_STEPS might count otherwise, or threads visit it side by side */
};

struct census {
    struct places places;
    ARRAY(struct place_count) counts; /* by place */
    uint32_t rank_count;
    int64_t run_ns; /* from the first call that communicates to the last event */
};

/* All workers call this, so that the first can take the census without reading ranks again. */
void census_prepare(struct trace *trace);
/* The caller frees it, also after a failure. */
bool census_take(struct census *census, struct trace *trace, struct error *error);
void census_free(struct census *census);
