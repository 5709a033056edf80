#include "tools/diff/report.h"

#include <math.h>
#include <sys/param.h>

/* Of the first run's recorded time. */
#define DEFAULT_NOISE_SHARE 0.01

/* Of the shorter run. */
#define LEAST_GROWTH_SHARE 0.001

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
                      !change->is_launch;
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
    int order = ORDER(b->exceeds, a->exceeds) ?: ORDER(a->is_launch, b->is_launch);
    if (!order)
        order = ORDER(distance(b, metric), distance(a, metric));
    if (!order)
        order = ORDER(measure(b, AFTER, metric), measure(a, AFTER, metric));
    return order ? order : strcmp(a->name, b->name);
}

static void sort_changes(change_list *changes, int (*compare)(const void *, const void *, void *),
                         void *context)
{
    if (changes->count)
        qsort_r(changes->items, changes->count, sizeof *changes->items, compare, context);
}

static void judge_and_sort(struct report *report, change_list *changes)
{
    /* A site on one side alone may be one that moved; its function shows any real growth. */
    ARRAY_EACH (change, changes)
        if (report->threshold.metric != METRIC_ELAPSED &&
            !change->site[BEFORE] == !change->site[AFTER])
            judge(report, change);
    sort_changes(changes, by_importance, &report->threshold.metric);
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
            if (function->is_launch)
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

/* The time of the MPI calls for which it is the innermost region. */
static double mpi_ns_in(const struct summary *summary, const struct total *region)
{
    const struct total *calls = map_find(
        &summary->regions.map, &(struct total_key){.kind = ROW_CALL, .region = region->key.region});
    return calls && region->ranks ? (double)calls->ns : 0;
}

/* A region changes with those inside it, but by a smaller share. One whose change lies in MPI
 * mostly echoes a change elsewhere. */
static double weight_of_region(const struct change *change, const struct summary summaries[SIDES])
{
    const struct total *before = &change->figures[BEFORE], *after = &change->figures[AFTER];
    double change_ns = (double)after->max_ns - (double)before->max_ns;
    double in_mpi =
        ratio(mpi_ns_in(&summaries[AFTER], after) - mpi_ns_in(&summaries[BEFORE], before),
              (double)after->ns - (double)before->ns);
    return change_ns * change_ns / (double)(MAX(before->max_ns, after->max_ns) + 1) /
           (in_mpi > 0.5 ? 2 : 1);
}

static int by_weight(const void *left, const void *right, void *summaries)
{
    const struct change *a = left, *b = right;
    return ORDER(weight_of_region(b, summaries), weight_of_region(a, summaries))
               ?: strcmp(a->name, b->name);
}

double ns_per_rank(const struct report *report, const struct change *change, int side)
{
    return ratio(change->figures[side].ns, report->summaries[side].ranks.count);
}

/* Towards the run with more ranks. */
static double growth_per_rank(const struct report *report, const struct change *change)
{
    return (ns_per_rank(report, change, AFTER) - ns_per_rank(report, change, BEFORE)) *
           ORDER(report->summaries[AFTER].job->rank_count,
                 report->summaries[BEFORE].job->rank_count);
}

static int by_growth(const void *left, const void *right, void *report)
{
    const struct change *a = left, *b = right;
    return ORDER(growth_per_rank(report, b), growth_per_rank(report, a))
               ?: strcmp(a->name, b->name);
}

static void find_growing(struct report *report)
{
    double elapsed =
        fmin(report->runs[BEFORE]->figures.elapsed, report->runs[AFTER]->figures.elapsed);
    ARRAY_EACH (change, report->has_sites ? &report->sites : &report->functions)
        if (in_seconds(growth_per_rank(report, change)) > fmax(LEAST_GROWTH_SHARE * elapsed, 0) &&
            !change->is_launch)
            *ARRAY_PUSH(&report->growing) = *change;
    sort_changes(&report->growing, by_growth, report);
}

struct report report_make(const struct compared_run *before, const struct compared_run *after,
                          struct threshold threshold)
{
    struct report report = {
        {before, after},
        {before->summary, after->summary},
        threshold,
        .has_sites = knows_sites(&before->summary) && knows_sites(&after->summary),
        .has_bytes = before->source.format->has_bytes && after->source.format->has_bytes};
    const struct summary *summaries = report.summaries;
    bool of_elapsed = threshold.metric == METRIC_ELAPSED;
    if (threshold.noise_ns < 0)
        report.threshold.noise_ns = default_noise_ns(summaries, of_elapsed);
    report.functions = match_names(summaries, ROW_CALL);
    report.regions = match_names(summaries, ROW_REGION);
    if (report.has_sites)
        report.sites = match_sites(summaries);
    add_up(&report);
    judge(&report, of_elapsed ? &report.elapsed : &report.all_calls);
    judge_and_sort(&report, &report.functions);
    judge_and_sort(&report, &report.sites);
    sort_changes(&report.regions, by_weight, report.summaries);
    find_growing(&report);
    return report;
}

void report_free(struct report *report)
{
    ARRAY_FREE(&report->functions);
    ARRAY_FREE(&report->sites);
    ARRAY_FREE(&report->regions);
    ARRAY_FREE(&report->growing);
}
