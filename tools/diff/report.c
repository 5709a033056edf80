#include "tools/diff/report.h"

#include <sys/param.h>

/* Of the first run's recorded time. */
#define DEFAULT_NOISE_SHARE 0.01

const char *const metric_names[] = {[METRIC_TIME] = "time",
                                    [METRIC_CALLS] = "calls",
                                    [METRIC_BYTES] = "bytes",
                                    [METRIC_ELAPSED] = "elapsed",
                                    NULL};

uint64_t measure(const struct change *change, int side, enum metric metric)
{
    const struct total *figures = &change->figures[side];
    return metric == METRIC_CALLS   ? figures->calls
           : metric == METRIC_BYTES ? figures->bytes
                                    : figures->ns;
}

static void judge(struct report *report, struct change *change)
{
    const struct threshold *threshold = &report->threshold;
    uint64_t before = measure(change, BEFORE, threshold->metric);
    uint64_t after = measure(change, AFTER, threshold->metric);
    bool is_time = threshold->metric == METRIC_TIME || threshold->metric == METRIC_ELAPSED;
    change->exceeds = threshold->growth >= 0 && after > before &&
                      ratio(after - before, before) > threshold->growth &&
                      (!is_time || after - before > (uint64_t)threshold->noise_ns) &&
                      !starts_or_ends_mpi(change->name);
    report->exceeding += change->exceeds;
}

static uint64_t distance(const struct change *change, enum metric metric)
{
    uint64_t before = measure(change, BEFORE, metric), after = measure(change, AFTER, metric);
    return after > before ? after - before : before - after;
}

static int by_importance(const void *left, const void *right, void *context)
{
    const struct change *a = left, *b = right;
    enum metric metric = *(const enum metric *)context;
    int order = ORDER(b->exceeds, a->exceeds);
    if (!order)
        order = ORDER(distance(b, metric), distance(a, metric));
    if (!order)
        order = ORDER(measure(b, AFTER, metric), measure(a, AFTER, metric));
    return order ? order : strcmp(a->name, b->name);
}

static void judge_and_sort(struct report *report, change_list *changes)
{
    /* A site on one side alone may be one that moved; its function shows any real growth. */
    ARRAY_EACH (change, changes)
        if (report->threshold.metric != METRIC_ELAPSED &&
            !change->site[BEFORE] == !change->site[AFTER])
            judge(report, change);
    if (changes->count)
        qsort_r(changes->items, changes->count, sizeof *changes->items, by_importance,
                &report->threshold.metric);
}

static bool knows_sites(const struct summary *summary)
{
    ARRAY_EACH (site, &summary->job->sites)
        if (*site->file)
            return true;
    return false;
}

static void add_up(struct report *report)
{
    report->elapsed.name = "Recorded time";
    report->all_calls.name = "MPI";
    for (int side = 0; side < SIDES; side++) {
        report->elapsed.figures[side].ns = report->summaries[side].longest_elapsed_ns;
        struct total *sum = &report->all_calls.figures[side];
        ARRAY_EACH (function, &report->functions) {
            if (starts_or_ends_mpi(function->name))
                continue;
            sum->calls += function->figures[side].calls;
            sum->bytes += function->figures[side].bytes;
            sum->ns += function->figures[side].ns;
        }
    }
}

static int64_t default_noise_ns(const struct summary summaries[SIDES], bool of_elapsed)
{
    const struct summary *before = &summaries[BEFORE];
    int64_t noise_ns =
        of_elapsed ? 0 : DEFAULT_NOISE_SHARE * (double)before->sum.figures.elapsed_ns;
    int64_t rounding_ns =
        MAX(before->source->format->rounding_ns, summaries[AFTER].source->format->rounding_ns);
    return MAX(noise_ns, rounding_ns * (of_elapsed ? 1 : (int64_t)before->ranks.count));
}

void report_make(struct report *report)
{
    const struct summary *summaries = report->summaries;
    struct threshold *threshold = &report->threshold;
    bool of_elapsed = threshold->metric == METRIC_ELAPSED;
    if (threshold->noise_ns < 0)
        threshold->noise_ns = default_noise_ns(summaries, of_elapsed);
    report->has_sites = knows_sites(&summaries[BEFORE]) && knows_sites(&summaries[AFTER]);
    report->functions = match_functions(summaries);
    if (report->has_sites)
        report->sites = match_sites(summaries);
    else
        notes_add(&report->notes, NOTE(NOTE_SITES_NOT_COMPARED));
    add_up(report);
    judge(report, of_elapsed ? &report->elapsed : &report->all_calls);
    judge_and_sort(report, &report->functions);
    judge_and_sort(report, &report->sites);
}

void report_free(struct report *report)
{
    notes_free(&report->notes);
    ARRAY_FREE(&report->functions);
    ARRAY_FREE(&report->sites);
}
