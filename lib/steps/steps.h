/* A run, step by step. docs/steps.md has the method.
 *
 * A step lasts from one visit to a place, WHERE, up to the next, as TRACE_STEPS counts them. For
 * the job it begins when the last rank begins it, so the steps' times add up and a delay shows
 * once.
 *
 *     rank 0:  set-up  |1     |2         |3    tail
 *     rank 1:  set-up    |1  |2            |3  tail
 *     the job: set-up    |1   |2           |3  tail
 */
#pragma once

#include "analysis/activity.h"

struct step {
    uint64_t number; /* from 1 */
    int64_t begin_ns, end_ns;
    bool is_partial; /* no visit shows its end, so it took at least this long */
};

static inline int64_t step_ns(const struct step *step)
{
    return step->end_ns - step->begin_ns;
}

struct run_steps {
    char *where;             /* as TRACE_STEPS takes it; NULL if the program has no steps */
    ARRAY(struct step) list; /* in order; numbers are missing where steps were not recorded */
};

/* Finds the step by itself if `where` is NULL. Run any analysis first, since that may move clocks.
 * The caller frees the result. Returns NULL with the reason in *error. */
struct run_steps *steps_find(struct trace *trace, const char *where, struct error *error);
void steps_free(struct run_steps *steps);

/* What the late rank did more of than in a usual step. */
struct step_cause {
    uint32_t rank;               /* TRACE_NONE if unknown */
    uint32_t rank_count;         /* of those that were about as late, with this one */
    struct activity_time excess; /* the largest part of the difference */
};

struct slow_step {
    struct step step;
    int64_t usual_ns; /* at that stage of the run */
    uint64_t period;  /* of the longer steps that it is an ordinary one of, or 0 */
    struct step_cause cause;
};

struct step_report {
    int64_t usual_ns;
    ARRAY(struct slow_step) slow; /* longest first */
};

/* `limit` is TRACE_SLOW_STEPS's LIMIT, or NULL. The caller frees the report, which refers to
 * neither the steps nor the analysis. */
struct slow_limit;
struct step_report *step_report_make(const struct run_steps *steps, const struct analysis *analysis,
                                     const struct slow_limit *limit);
void step_report_free(struct step_report *report);
