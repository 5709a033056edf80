#include "steps/stages.h"

enum { LEAST_STAGE_STEPS = 10, FAR_OUT_RANGES = 3 };

/* A little below the median, so that it is the shorter one where two kinds of step alternate. */
#define USUAL_SHARE 0.4
/* TRACE_SLOW_STEPS keeps a usual step on each side of a run of slow ones. */
#define USUAL_SHARE_OF_KEPT 0.2

struct stages stages_of(const step_list *steps, bool are_mostly_slow)
{
    size_t count = steps->count;
    double share = are_mostly_slow ? USUAL_SHARE_OF_KEPT : USUAL_SHARE;
    struct stages stages = {
        .steps = steps,
        .is_whole = !are_mostly_slow &&
                    step_at(steps, count - 1)->number - step_at(steps, 0)->number < count,
        .usual_ns = step_quantile_ns((struct step_range){steps, 0, count, 1}, share)};
    stages.count = stages.is_whole ? count / LEAST_STAGE_STEPS ?: 1 : 1;
    LOWER(stages.count, MOST_STAGES);
    for (size_t i = 0; i < stages.count; i++) {
        struct step_range range = {steps, (i * count + stages.count - 1) / stages.count,
                                   ((i + 1) * count + stages.count - 1) / stages.count, 1};
        int64_t usual_ns = step_quantile_ns(range, share);
        int64_t lower_ns = step_quantile_ns(range, 0.25), upper_ns = step_quantile_ns(range, 0.75);
        int64_t far_out_ns = upper_ns + FAR_OUT_RANGES * (upper_ns - lower_ns);
        stages.list[i] = (struct stage){range, usual_ns, are_mostly_slow ? 0 : far_out_ns,
                                        steps_like(range, usual_ns)};
    }
    return stages;
}

const struct stage *stage_of(const struct stages *stages, size_t index)
{
    return &stages->list[index * stages->count / stages->steps->count];
}
