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

/* All workers call these. */
struct comparisons compare_threads(const struct analysis *analysis);
void comparisons_free(struct comparisons *comparisons);
/* Adds this worker's blamed_waits to the list, and returns the estimated time of all workers. */
int64_t choose_waits(const struct analysis *analysis, struct sorted_list *chosen);
