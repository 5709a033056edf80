/* One of the runs that are compared. */
#pragma once

#include "summary/summary.h"
#include "tools/trace/part.h"

/* Runs are named by letters. */
enum { MOST_RUNS = 26 };

/* The waiting that one activity cost, on all ranks. */
struct run_cause {
    char *label, *ranks;
    int64_t ns;
};

/* What is unknown is NaN. Times are in seconds, without start-up, and but for the first are summed
 * over ranks. */
struct run_figures {
    double elapsed, computing, waiting;
    double parallel_efficiency, load_balance, communication_efficiency;
};

struct compared_run {
    char letter;
    const char *operand;
    struct profile_source source;
    struct summary summary;
    struct run_figures figures;
    ARRAY(struct run_cause) causes; /* by a number that is the same in all runs */
};

/* Opens its profile, or for a part of it its archive. */
bool run_open(struct compared_run *run, const struct run_part *part, struct error *error);
/* Takes the figures that its summary gives. */
void run_add_up(struct compared_run *run);
/* Adds the waiting and its causes, and better efficiencies, if every run has a whole archive. */
void runs_add_waiting(struct compared_run *runs, size_t count, const struct run_part *part,
                      const struct grouping *grouping, struct notes *notes);
void run_close(struct compared_run *run);
