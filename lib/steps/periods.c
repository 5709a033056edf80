/* Any two of the first long steps suggest a period. It holds if nearly all its steps are long, and
 * chance does not explain that. The next period is then sought in what this one leaves. */
#include "steps/periods.h"

#include <math.h>

enum { MOST_PERIODS = 3, SUGGESTING_STEPS = 96, LEAST_HITS = 4, HITS_PER_MISS = 4, MOST_PARTS = 5 };

/* The logarithm of the odds against chance: a hundred to one for all suggestions together. */
#define LEAST_EVIDENCE 13.0

struct period_search {
    const struct stages *stages;
    const struct step_report *report;
    double factor; /* by which a long step exceeds what was expected of it */
    double evidence;
    struct step_period best;
};

int64_t periodic_extra_ns(const struct step_report *report, const struct step *step)
{
    int64_t ns = 0;
    ARRAY_EACH (period, &report->periods)
        ns += is_in_period(period, step) ? period->extra_ns : 0;
    return ns;
}

struct step_range range_of_period(const step_list *steps, const struct step_period *period)
{
    return (struct step_range){steps, period->first - step_at(steps, 0)->number, steps->count,
                               period->every};
}

static int64_t expected_ns(const struct period_search *search, size_t index)
{
    return stage_of(search->stages, index)->usual_ns +
           periodic_extra_ns(search->report, step_at(search->stages->steps, index));
}

static bool is_long(const struct period_search *search, size_t index)
{
    return (double)step_ns(step_at(search->stages->steps, index)) >
           search->factor * (double)expected_ns(search, index);
}

/* `surprise` is the evidence that one long step gives. */
static void try_period(struct period_search *search, size_t first, size_t every, double surprise)
{
    const step_list *steps = search->stages->steps;
    uint64_t count = (steps->count - first + every - 1) / every, hits = 0, misses = 0;
    if (first >= 2 * every || (double)count * surprise <= search->evidence)
        return;
    for (size_t i = first; i < steps->count && misses <= 1 + hits / HITS_PER_MISS; i += every) {
        hits += is_long(search, i);
        misses += !is_long(search, i) && !step_at(steps, i)->is_partial;
    }
    if (hits < LEAST_HITS || misses > hits / HITS_PER_MISS)
        return;
    double orders = lgamma((double)(hits + misses + 1)) - lgamma((double)(hits + 1)) -
                    lgamma((double)(misses + 1));
    double evidence = (double)hits * surprise - orders;
    if (evidence > search->evidence) {
        search->evidence = evidence;
        search->best = (struct step_period){step_at(steps, first)->number, every, count, .ns = 0};
    }
}

static void try_factor(struct period_search *search)
{
    size_t count = search->stages->steps->count, long_count = 0, known = 0;
    size_t first_long[SUGGESTING_STEPS];
    for (size_t i = 0; i < count; i++) {
        if (!is_long(search, i))
            continue;
        if (known < SUGGESTING_STEPS)
            first_long[known++] = i;
        long_count++;
    }
    for (size_t a = 0; a < known; a++)
        for (size_t b = a + 1; b < known; b++)
            if (first_long[b] - first_long[a] > 1)
                try_period(search, first_long[a], first_long[b] - first_long[a],
                           log((double)count / (double)long_count));
}

/* Of the periods that are known, those count that hold all its steps. */
static int64_t base_ns(const struct period_search *search, struct step_range range)
{
    int64_t ns = search->stages->usual_ns;
    ARRAY_EACH (period, &search->report->periods)
        if (range.stride % period->every == 0 &&
            is_in_period(period, step_at(range.list, range.first)))
            ns += period->extra_ns;
    return ns;
}

/* Noise may hide some steps of a period, so that a multiple of it fits better. Then the steps in
 * between are longer too. */
static bool divides_into(const struct period_search *search, uint64_t parts)
{
    struct step_range range = range_of_period(search->stages->steps, &search->best);
    if (range.stride % parts)
        return false;
    int64_t least_ns = (step_quantile_ns(range, 0.5) + base_ns(search, range)) / 2;
    for (range.first %= range.stride / parts; range.first < range.stride;
         range.first += range.stride / parts)
        if (step_quantile_ns(range, 0.5) < least_ns)
            return false;
    return true;
}

static void shorten_period(struct period_search *search)
{
    const step_list *steps = search->stages->steps;
    struct step_period *best = &search->best;
    for (uint64_t parts = 2; parts <= MOST_PARTS; parts++)
        while (best->every > parts && divides_into(search, parts)) {
            best->every /= parts;
            size_t first = (best->first - step_at(steps, 0)->number) % best->every;
            best->first = step_at(steps, first)->number;
            best->count = (steps->count - first + best->every - 1) / best->every;
        }
}

void find_periods(const struct stages *stages, struct step_report *report)
{
    /* The larger ones see through noise, and the smaller ones find a slight difference. */
    static const double factors[] = {4, 2, 1.5, 1.2};
    while (stages->is_whole && report->periods.count < MOST_PERIODS) {
        struct period_search search = {stages, report, .evidence = LEAST_EVIDENCE};
        for (size_t i = 0; i < COUNT_OF(factors); i++) {
            search.factor = factors[i];
            try_factor(&search);
        }
        if (!search.best.every)
            return;
        shorten_period(&search);
        struct step_range range = range_of_period(stages->steps, &search.best);
        search.best.ns = step_quantile_ns(range, 0.5);
        search.best.extra_ns = search.best.ns - base_ns(&search, range);
        if (search.best.extra_ns <= 0)
            return;
        *ARRAY_PUSH(&report->periods) = search.best;
    }
}
