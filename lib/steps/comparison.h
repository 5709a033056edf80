/* Why some steps took longer than others. */
#pragma once

#include "steps/steps.h"

enum { LIKE_STEPS = 64 };

/* Steps of about one length, which stand for all of their kind. */
struct like_steps {
    size_t count;
    const struct step *steps[LIKE_STEPS];
};

/* The first of a range that take about `ns`. */
struct like_steps steps_like(struct step_range range, int64_t ns);

struct step_cause compare_steps(const struct trace *trace, const struct analysis *analysis,
                                const struct like_steps *slow, const struct like_steps *usual);
