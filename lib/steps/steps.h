/* A run, step by step. docs/steps.md has the method.
 *
 * A step lasts from one visit to a place, WHERE, up to the next, as TRACE_STEPS counts them. For
 * the job it begins when the last rank begins it, so the times add up and a delay shows once.
 *
 *     rank 0:  set-up  |1     |2         |3    tail
 *     rank 1:  set-up    |1  |2            |3  tail
 *     the job: set-up    |1   |2           |3  tail
 */
#pragma once

#include "analysis/activity.h"
#include "base/notes.h"
#include "lists/list.h"
#include "settings/steps.h"

struct step {
    uint64_t number; /* from 1 */
    int64_t begin_ns, end_ns;
    bool is_partial; /* no visit shows its end, so it took at least this long */
};

typedef struct list step_list;

/* The address holds as long as those of list_at. */
static inline const struct step *step_at(const step_list *list, size_t index)
{
    return list_at(list, index);
}

static inline int64_t step_ns(const struct step *step)
{
    return step->end_ns - step->begin_ns;
}

/* A place that the program visits again and again. */
struct repetition {
    char *where;          /* as TRACE_STEPS takes it; NULL for none */
    const char *function; /* that holds the place, or "" */
    uint64_t visits;
};

struct run_steps {
    struct trace *trace;
    struct steps *place; /* `where`, parsed; NULL if the archive marks its steps */
    char *where;         /* as TRACE_STEPS takes it; NULL if the program has no steps */
    const char *function;
    struct repetition shorter, longer; /* what else might be taken for the step */
    step_list list;        /* in order; numbers are missing where steps were not recorded */
    bool has_true_numbers; /* those of TRACE_STEPS, and not counted from the archive's start */
    /* The recorded time before the first step and after the last; -1 if other steps lie there. */
    int64_t setup_ns, tail_ns;
    struct notes notes;
};

/* All workers call it, and get the same steps; only the first learns what else might be the step.
 * Finds the step by itself if `where` is NULL. Run any analysis first, since that may move clocks.
 * The trace must outlive the result, which the caller frees. Returns NULL with the reason in
 * *error. */
struct run_steps *steps_find(struct trace *trace, const char *where, struct error *error);
/* As for a program without steps. */
struct run_steps *steps_none(struct trace *trace);
void steps_free(struct run_steps *steps);
/* Reads when one rank began and ended them. The caller frees the list, also after a failure. */
bool steps_of_rank(const struct run_steps *steps, uint32_t rank, step_list *list,
                   struct error *error);

/* Every `stride`th step of a list, from the index `first` up to `end`. */
struct step_range {
    const step_list *list;
    size_t first, end, stride;
};

/* The time that this share of the range's whole steps do not exceed; 0 if it has none. */
int64_t step_quantile_ns(struct step_range range, double share);

/* What the late rank did more of than in a usual step. */
struct step_cause {
    uint32_t rank;               /* TRACE_NONE if unknown */
    uint32_t rank_count;         /* of those that were late by half the delay or more */
    struct activity_time excess; /* the largest part of the difference, in one step */
};

struct slow_step {
    struct step step;
    int64_t usual_ns; /* at that stage of the run */
    uint64_t period;  /* of the longer steps that it is an ordinary one of, or 0 */
    struct step_cause cause;
};

/* The steps `first`, `first + every` and so on take longer. */
struct step_period {
    uint64_t first, every, count;
    int64_t ns, extra_ns; /* their median, and how much that is above the other steps */
    struct step_cause cause;
};

/* The usual step changes for good. */
struct step_drift {
    uint64_t from; /* about this step; 0 if there is no drift */
    int64_t early_ns, late_ns;
    struct step_cause cause; /* of the longer of the two */
};

/* No step is slow below this multiple of the usual one, unless the user sets the limit. */
#define LEAST_SLOW_FACTOR 1.5

struct step_report {
    int64_t usual_ns;
    struct step_drift drift;
    ARRAY(struct step_period) periods; /* the clearest first */
    struct list slow; /* of slow_step: those of no period first, and then the longest */
};

static inline const struct slow_step *slow_step_at(const struct step_report *report, size_t index)
{
    return list_at(&report->slow, index);
}

/* All workers call it. `limit` is TRACE_SLOW_STEPS's LIMIT, or NULL. The caller frees the report,
 * which refers to neither the steps nor the analysis. */
struct step_report *step_report_make(const struct run_steps *steps, const struct analysis *analysis,
                                     const struct slow_limit *limit);
void step_report_free(struct step_report *report);
