/* For each wait that is to be blamed: what its two threads did since they last met.
 *
 * The first worker finds that time, from the waits alone. A request then goes to the two threads,
 * which may each put the time later, and each lists its activities for the first worker. */
#pragma once

#include "analysis/places.h"

struct blamed_wait {
    int64_t end_ns, call_end_ns;
    call_id call, cause;
    int64_t begin_ns;   /* after any start-up */
    int64_t counted_ns; /* the selected waiting that it stands for */
    uint32_t call_site, cause_site;
    struct wait wait;
};

/* What the activities of a comparison are filed under, after the wait's number. */
enum compared_part { COMPARED_SINCE, COMPARED_WAITER, COMPARED_LATE };

struct comparisons {
    const struct analysis *analysis;
    struct list waits; /* the first worker's: in order of their ends, which numbers them */
    /* COMPARED_SINCE is one piece, whose `ns` is the time. COMPARED_LATE is left out if it is the
     * same as for the wait before. */
    struct sorted_list pieces;
    int64_t
        estimated_ns; /* of the selected waiting: in short waits, of which only some are blamed */
};

/* The selected times are thinned by their own count, so a narrow range is blamed in full. */
enum { IN_RANGE, OUT_OF_RANGE, RANGE_PARTS };

struct wait_totals {
    int64_t counts[RANGE_PARTS], ns[RANGE_PARTS];
};

/* Waiting while some rank is still in MPI_Init is start-up. */
static inline int64_t wait_begin_ns(const struct analysis *analysis, const struct traced_call *call)
{
    return call->begin_ns > analysis->all_started_ns ? call->begin_ns : analysis->all_started_ns;
}

static inline int range_part(const struct analysis *analysis, const struct traced_call *call)
{
    return selection_touches(&analysis->options.selection, call->begin_ns, wait_end_ns(call))
               ? IN_RANGE
               : OUT_OF_RANGE;
}

static inline void count_wait(struct wait_totals *totals, const struct analysis *analysis,
                              const struct traced_call *call)
{
    int64_t ns = wait_end_ns(call) - wait_begin_ns(analysis, call);
    if (ns > 0) {
        totals->counts[range_part(analysis, call)]++;
        totals->ns[range_part(analysis, call)] += ns;
    }
}

/* All workers call these, with the totals of all their own calls. */
struct comparisons compare_threads(const struct analysis *analysis, struct wait_totals totals);
void comparisons_free(struct comparisons *comparisons);
/* Adds this worker's blamed_waits to the list, and returns the estimated time of all workers. */
int64_t choose_waits(const struct analysis *analysis, struct wait_totals totals,
                     struct sorted_list *chosen);
