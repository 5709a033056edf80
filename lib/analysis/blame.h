/* One sweep over all waits in order of their ends, which charges each to its suspects.
 *
 * Say that since a barrier rank 0 has spent 20 ms in place A, and then waited 30 ms for rank 1.
 * That one spent 30 ms in A and waited 20 ms for rank 2. Then 10 ms of rank 0's wait are charged to
 * A on rank 1, and 20 ms to whatever rank 1's wait was charged to. */
#pragma once

#include "analysis/evidence.h"
#include "analysis/wait_history.h"

/* A place where a thread spent more than one that waited for it. Excesses of different sizes are
 * kept apart, so that the samples of one long delay do not drown in those of a thousand steps. */
struct suspect {
    uint32_t thread, size_class;
    struct place place;
};

struct suspect_file {
    struct evidence evidence;
    int64_t sampled_until_ns; /* a sample counts once, however many threads waited */
};

/* The charges add up to the wait's counted time. */
typedef void charge_visitor(void *context, const struct blamed_wait *wait,
                            const charge_list *charges);

/* All workers call it. The first does the sweep, and gets a map from each suspect to its file,
 * whose numbers are the same in every sweep. */
struct map blame_waits(struct comparisons *comparisons, charge_visitor *visit, void *context);
void suspects_free(struct map *suspects);
