#include "record/slow_steps.h"

#include "record/gate.h"
#include "record/thread.h"

enum {
    RECENT_STEPS = 31, /* the usual step is their median, so it follows a drift */
    /* Over a multiple. Less is noise: the tracer itself takes a millisecond to sum up a segment. */
    LEAST_DELAY_NS = 2000000,
    CANDIDATE_PERIOD = 10,
    CANDIDATE_OFFSET = 3
};

/* A step is nearly slow from this part of the way from the usual one to the limit. */
#define NEARLY 0.75

static struct ended_step {
    uint64_t ns, end_ticks;
    bool recorded; /* at least in part */
} recent[RECENT_STEPS];

static struct ring *first_ring; /* NULL unless steps are judged */
static uint64_t current, judged, recorded_steps;
static uint64_t begin_ticks, recorded_ticks_at_begin;

void slow_steps_start(void)
{
    if (!recorder.traced)
        return;
    first_ring = thread_ring();
    /* From here on, samples wait for a verdict. */
    journal_settle_step(recorder.journal, 0, recorder.born.ticks);
}

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static double usual_ns(void)
{
    uint64_t lengths[RECENT_STEPS], count = 0;
    for (uint64_t number = current - 1; number && count < RECENT_STEPS; number--)
        lengths[count++] = recent[number % RECENT_STEPS].ns;
    qsort(lengths, count, sizeof *lengths, ascending);
    uint64_t median = lengths[(count - 1) / 2];
    return (double)median;
}

/* Steps 3, 13, 23, 43, 83, 163 and so on: ever fewer, and not the round numbers at which programs
 * write their output. Each period divides the next, so ranks whose brackets opened a few steps
 * apart still share most of them. */
static bool is_candidate_for_usual(uint64_t number)
{
    uint64_t period = CANDIDATE_PERIOD;
    while (2 * period <= recorded_steps)
        period *= 2;
    return number % period == CANDIDATE_OFFSET;
}

/* False if it is not even nearly slow. */
static bool is_long(double ns, enum step_verdict *verdict)
{
    struct slow_limit limit = recorder.settings.slow_steps.limit;
    if (ns < NEARLY * (double)(limit.ns ?: LEAST_DELAY_NS))
        return false;
    double usual = usual_ns(), limit_ns = (double)limit.ns;
    if (!limit.ns) {
        limit_ns = limit.factor * usual;
        RAISE(limit_ns, usual + LEAST_DELAY_NS);
    }
    if (ns <= limit_ns && ns <= usual + NEARLY * (limit_ns - usual))
        return false;
    *verdict = ns > limit_ns ? STEP_SLOW : STEP_NEARLY_SLOW;
    return true;
}

static void judge_ended_steps(void)
{
    while (judged + 1 < current) {
        struct ended_step ended = recent[++judged % RECENT_STEPS];
        struct judged_step step = {judged, ended.ns, .verdict = STEP_PERHAPS_USUAL};
        recorded_steps += ended.recorded;
        if (ended.recorded &&
            (is_long((double)ended.ns, &step.verdict) || is_candidate_for_usual(judged)))
            journal_hold_step(recorder.journal, step);
        if (judged >= HELD_NEIGHBOURS) {
            uint64_t settled = judged - HELD_NEIGHBOURS;
            journal_settle_step(recorder.journal, settled,
                                recent[settled % RECENT_STEPS].end_ticks);
        }
    }
}

void slow_steps_begin_step(uint64_t number, uint64_t ticks)
{
    if (!first_ring || number == current)
        return;
    uint64_t recorded_ticks = gate_state_at(ticks).recorded_ticks;
    double ns = (double)(ticks > begin_ticks ? ticks - begin_ticks : 0) * NS_PER_SECOND /
                recorder.ticks_per_second;
    recent[current % RECENT_STEPS] =
        (struct ended_step){(uint64_t)ns, ticks, recorded_ticks != recorded_ticks_at_begin};
    current = number;
    begin_ticks = ticks;
    recorded_ticks_at_begin = recorded_ticks;
    if (number > STEPS_BEFORE_VERDICT)
        judge_ended_steps();
    journal_count_step(first_ring, number);
}

void slow_steps_stop(void)
{
    judge_ended_steps();
}
