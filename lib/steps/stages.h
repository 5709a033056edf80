/* The run in a few equal stages, each with its own usual step, so that a drift makes no step slow.
 */
#pragma once

#include "steps/comparison.h"

enum { MOST_STAGES = 20 };

struct stage {
    struct step_range range;
    int64_t usual_ns;
    int64_t far_out_ns; /* three interquartile ranges above the upper quartile */
    struct like_steps usual;
};

struct stages {
    const step_list *steps;
    bool is_whole; /* no step is missing between the first and the last */
    int64_t usual_ns;
    size_t count;
    struct stage list[MOST_STAGES];
};

/* There must be a step. */
struct stages stages_of(const step_list *steps, bool are_mostly_slow);
const struct stage *stage_of(const struct stages *stages, size_t index);
