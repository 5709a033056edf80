/* The drift, the periods and the slow steps, each with its cause. */
#include "base/units.h"
#include "lists/sorted.h"
#include "steps/periods.h"

#include <sys/param.h>

enum {
    LEAST_DRIFT_STAGES = 4,
    DRIFT_SHARE = 10, /* a tenth of the early step */
    SCHEDULER_NOISE_NS = 10000000,
    STEPS_A_ROUND = 4096,
};

struct judge {
    const struct trace *trace;
    const struct analysis *analysis;
    const struct slow_limit *limit;
    struct stages stages;
    struct step_report *report;
};

/* A drift has carried the last two stages away from the first half of the run. */
static void find_drift(const struct judge *judge)
{
    const struct stage *stages = judge->stages.list;
    size_t count = judge->stages.count;
    if (count < LEAST_DRIFT_STAGES)
        return;
    /* The first stage may hold a warm-up. */
    const struct stage *early = &stages[1], *late = &stages[count - 1], *onset = late;
    int64_t change_ns = late->usual_ns - early->usual_ns, sign = change_ns < 0 ? -1 : 1;
    if (sign * change_ns <= early->usual_ns / DRIFT_SHARE)
        return;
    int64_t reach_ns = sign * change_ns;
    for (size_t i = 0; i < count; i++) {
        int64_t come_ns = sign * (stages[i].usual_ns - early->usual_ns);
        if ((i < count / 3 && come_ns > reach_ns / 2) || (i == count - 2 && come_ns < reach_ns / 3))
            return;
    }
    while (sign * (onset[-1].usual_ns - early->usual_ns) > reach_ns / MOST_STAGES)
        onset--;
    if (onset == early + 1 && sign * (early->usual_ns - stages->usual_ns) > 0)
        onset = early = stages;
    const struct stage *longer = sign > 0 ? late : early, *shorter = sign > 0 ? early : late;
    judge->report->drift = (struct step_drift){
        step_at(judge->stages.steps, onset->range.first)->number, early->usual_ns, late->usual_ns,
        compare_steps(judge->trace, judge->analysis, &longer->usual, &shorter->usual)};
}

static void explain_periods(const struct judge *judge)
{
    const step_list *steps = judge->stages.steps;
    ARRAY_EACH (period, &judge->report->periods) {
        struct like_steps longer = steps_like(range_of_period(steps, period), period->ns);
        struct like_steps others = steps_like((struct step_range){steps, 0, steps->count, 1},
                                              period->ns - period->extra_ns);
        period->cause = compare_steps(judge->trace, judge->analysis, &longer, &others);
    }
}

/* Where the steps change their length in mid-stage, only a neighbour shows what is usual. */
static int64_t longest_usual_near(const struct stages *stages, const struct stage *stage)
{
    const struct stage *before = stage - (stage > stages->list);
    const struct stage *after = stage + (stage + 1 < stages->list + stages->count);
    return MAX(stage->usual_ns, MAX(before->usual_ns, after->usual_ns));
}

/* `extra_ns` is what the step is allowed on top of the usual. */
static bool is_slow(const struct judge *judge, const struct stage *stage, int64_t ns,
                    int64_t extra_ns)
{
    const struct slow_limit *limit = judge->limit;
    if (limit)
        return limit->ns ? ns - extra_ns > limit->ns
                         : ratio(ns, stage->usual_ns + extra_ns) > limit->factor;
    int64_t usual_ns = longest_usual_near(&judge->stages, stage) + extra_ns;
    return usual_ns && (ns / DEFAULT_SLOW_FACTOR >= usual_ns ||
                        (ratio(ns, usual_ns) > LEAST_SLOW_FACTOR &&
                         ns - usual_ns > SCHEDULER_NOISE_NS && ns > stage->far_out_ns + extra_ns));
}

static uint64_t longest_period_of(const struct step_report *report, const struct step *step)
{
    uint64_t every = 0;
    ARRAY_EACH (period, &report->periods)
        if (is_in_period(period, step))
            RAISE(every, period->every);
    return every;
}

struct ordered_step {
    int64_t has_period, minus_ns;
    struct slow_step slow; /* whose number is the last word of the key */
};

/* Takes the slow steps from an index on, as many as the workers compare in a round. */
static void add_slow_steps(const struct judge *judge, size_t *index, struct sorted_list *ordered)
{
    const struct step_report *report = judge->report;
    ARRAY(struct slow_step) slow = {0};
    ARRAY(struct late_thread) late = {0};
    for (; *index < judge->stages.steps->count && slow.count < STEPS_A_ROUND; ++*index) {
        struct step step = *step_at(judge->stages.steps, *index);
        const struct stage *stage = stage_of(&judge->stages, *index);
        if (!is_slow(judge, stage, step_ns(&step), 0))
            continue;
        bool is_ordinary = !is_slow(judge, stage, step_ns(&step), periodic_extra_ns(report, &step));
        *ARRAY_PUSH(&slow) = (struct slow_step){
            step, stage->usual_ns, .period = is_ordinary ? longest_period_of(report, &step) : 0};
        *ARRAY_PUSH(&late) = compare_own_threads(judge->trace, judge->analysis,
                                                 &(struct like_steps){1, {step}}, &stage->usual);
    }
    join_late_threads(late.items, late.count);
    ARRAY_EACH (found, &slow) {
        found->cause = late.items[found - slow.items].cause;
        *(struct ordered_step *)sorted_push(ordered) =
            (struct ordered_step){found->period != 0, -step_ns(&found->step), *found};
    }
    ARRAY_FREE(&slow);
    ARRAY_FREE(&late);
}

static void find_slow_steps(const struct judge *judge)
{
    struct sorted_list ordered = SORTED_LIST_OF(struct ordered_step, 3);
    for (size_t index = 0; index < judge->stages.steps->count;)
        add_slow_steps(judge, &index, &ordered);
    SORTED_EACH (struct ordered_step, step, &ordered, NULL)
        *(struct slow_step *)list_push(&judge->report->slow) = step->slow;
    sorted_free(&ordered);
}

struct step_report *step_report_make(const struct run_steps *steps, const struct analysis *analysis,
                                     const struct slow_limit *limit)
{
    struct step_report *report = allocate(1, sizeof *report);
    report->slow = LIST_OF(struct slow_step);
    if (!steps->list.count)
        return report;
    struct judge judge = {steps->trace, analysis, limit,
                          stages_of(&steps->list, steps->trace->has_only_slow_steps), report};
    report->usual_ns = judge.stages.usual_ns;
    find_drift(&judge);
    find_periods(&judge.stages, report);
    explain_periods(&judge);
    find_slow_steps(&judge);
    return report;
}

void step_report_free(struct step_report *report)
{
    if (!report)
        return;
    ARRAY_FREE(&report->periods);
    list_free(&report->slow);
    free(report);
}
