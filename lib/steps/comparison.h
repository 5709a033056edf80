/* Why some steps took longer than others. */
#pragma once

#include "steps/steps.h"

enum { LIKE_STEPS = 64 };

/* Steps of about one length, which stand for all of their kind. */
struct like_steps {
    size_t count;
    struct step steps[LIKE_STEPS];
};

/* The first of a range that take about `ns`. */
struct like_steps steps_like(struct step_range range, int64_t ns);

/* The latest thread that one worker has. */
struct late_thread {
    struct step_cause cause;
    int64_t ns;
};

struct late_thread compare_own_threads(const struct trace *trace, const struct analysis *analysis,
                                       const struct like_steps *slow,
                                       const struct like_steps *usual);
/* All workers call it, and get the latest of all for each comparison. */
void join_late_threads(struct late_thread *list, size_t count);
/* These two in one. */
struct step_cause compare_steps(const struct trace *trace, const struct analysis *analysis,
                                const struct like_steps *slow, const struct like_steps *usual);
