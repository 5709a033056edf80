#include "tools/diff/overview.h"

#include "base/safe_text.h"
#include "base/units.h"

#include <math.h>

enum figure_row {
    ROW_ELAPSED,
    ROW_WITH_STARTUP,
    ROW_SPEEDUP,
    ROW_SCALING,
    ROW_COMPUTING,
    ROW_MPI,
    ROW_WAITING,
    ROW_CALLS,
    ROW_BYTES,
    ROW_PARALLEL,
    ROW_BALANCE,
    ROW_COMMUNICATION,
    FIGURE_ROWS
};

static const struct column figure_rows[FIGURE_ROWS] = {
    [ROW_ELAPSED] = {"Elapsed", "run_s", COLUMN_SECONDS, false},
    [ROW_WITH_STARTUP] = {"  with start-up", "elapsed_s", COLUMN_SECONDS, false},
    [ROW_SPEEDUP] = {"Speed-up", "speedup", COLUMN_ID, false},
    [ROW_SCALING] = {"  of the ideal", "scaling_efficiency", COLUMN_PERCENT, false},
    [ROW_COMPUTING] = {"Computing", "computing_s", COLUMN_SECONDS, false},
    [ROW_MPI] = {"Time in MPI", "seconds", COLUMN_SECONDS, false},
    [ROW_WAITING] = {"Waiting", "wait_s", COLUMN_SECONDS, false},
    [ROW_CALLS] = {"Calls", "calls", COLUMN_COUNT, false},
    [ROW_BYTES] = {"Bytes", "bytes", COLUMN_BYTES, false},
    [ROW_PARALLEL] = {"Parallel efficiency", "parallel_efficiency", COLUMN_PERCENT, false},
    [ROW_BALANCE] = {"  load balance", "load_balance", COLUMN_PERCENT, false},
    [ROW_COMMUNICATION] = {"  communication", "communication_efficiency", COLUMN_PERCENT, false},
};

static const enum figure_row row_of_metric[] = {[METRIC_TIME] = ROW_MPI,
                                                [METRIC_CALLS] = ROW_CALLS,
                                                [METRIC_BYTES] = ROW_BYTES,
                                                [METRIC_ELAPSED] = ROW_WITH_STARTUP};

static double more_ranks(const struct comparison *comparison, size_t number)
{
    return ratio(comparison->runs[number].summary.job->rank_count,
                 comparison->runs[0].summary.job->rank_count);
}

/* NaN if it is unknown. */
static double figure_of_run(const struct comparison *comparison, size_t number, enum figure_row row)
{
    const struct compared_run *run = &comparison->runs[number];
    const struct report *report = &comparison->reports[number ? number - 1 : 0];
    const struct total *all = &report->all_calls.figures[number ? AFTER : BEFORE];
    double speedup = comparison->runs[0].figures.elapsed / run->figures.elapsed;
    const double figures[FIGURE_ROWS] = {
        [ROW_ELAPSED] = run->figures.elapsed,
        [ROW_WITH_STARTUP] = in_seconds(run->summary.longest_elapsed_ns),
        [ROW_SPEEDUP] = speedup,
        [ROW_SCALING] = speedup / more_ranks(comparison, number),
        [ROW_COMPUTING] = run->figures.computing,
        [ROW_MPI] = in_seconds(all->ns),
        [ROW_WAITING] = run->figures.waiting,
        [ROW_CALLS] = (double)all->calls,
        [ROW_BYTES] = report->has_bytes ? (double)all->bytes : NAN,
        [ROW_PARALLEL] = run->figures.parallel_efficiency,
        [ROW_BALANCE] = run->figures.load_balance,
        [ROW_COMMUNICATION] = run->figures.communication_efficiency};
    return figures[row];
}

static void add_figure(struct table *table, enum column_kind kind, double value)
{
    if (!isfinite(value) || kind == COLUMN_ID)
        table_real(table, value);
    else
        table_text(table, (kind == COLUMN_SECONDS   ? format_seconds(value)
                           : kind == COLUMN_PERCENT ? format_percent(value)
                           : kind == COLUMN_BYTES   ? format_bytes(value)
                                                    : format_count((int64_t)value))
                              .text);
}

static bool row_exceeds(const struct comparison *comparison, enum figure_row row)
{
    bool exceeds = false;
    for (const struct report *report = comparison->reports;
         report < comparison->reports + comparison->run_count - 1; report++)
        exceeds |= row == row_of_metric[report->threshold.metric] &&
                   (report->elapsed.exceeds || report->all_calls.exceeds);
    return exceeds;
}

static bool row_is_shown(const struct comparison *comparison, enum figure_row row)
{
    bool is_known = false, ranks_differ = false;
    bool has_startup = comparison->reports[0].threshold.metric == METRIC_ELAPSED;
    for (size_t i = 0; i < comparison->run_count; i++) {
        is_known |= isfinite(figure_of_run(comparison, i, row));
        has_startup |= comparison->runs[i].summary.sum.startup_ns > 0;
        ranks_differ |= more_ranks(comparison, i) != 1;
    }
    return is_known && (row != ROW_SCALING || ranks_differ) &&
           (row != ROW_WITH_STARTUP || has_startup);
}

static void print_figures(const struct comparison *comparison)
{
    size_t count = comparison->run_count;
    char letters[MOST_RUNS][2] = {0};
    struct column columns[MOST_RUNS + 4] = {{"", NULL, COLUMN_TEXT, false}};
    for (size_t i = 0; i < count; i++) {
        letters[i][0] = comparison->runs[i].letter;
        columns[1 + i] = (struct column){letters[i], NULL, COLUMN_COUNT, false};
    }
    columns[1 + count] =
        (struct column){count > 2 ? "First to last" : "Change", NULL, COLUMN_PERCENT, true};
    columns[2 + count] = columns[0];
    struct table table = {.columns = columns};
    for (enum figure_row row = 0; row < FIGURE_ROWS; row++) {
        if (!row_is_shown(comparison, row))
            continue;
        enum column_kind kind = figure_rows[row].kind;
        table_text(&table, figure_rows[row].heading);
        for (size_t i = 0; i < count; i++)
            add_figure(&table, kind, figure_of_run(comparison, i, row));
        if (kind == COLUMN_PERCENT || kind == COLUMN_ID)
            table_text(&table, "");
        else
            table_real(
                &table,
                figure_of_run(comparison, count - 1, row) / figure_of_run(comparison, 0, row) - 1);
        table_text(&table, row_exceeds(comparison, row) ? "exceeds" : "");
    }
    print_section(table, 0);
}

size_t exceeding_count(const struct comparison *comparison)
{
    size_t count = 0;
    for (size_t i = 1; i < comparison->run_count; i++)
        count += comparison->reports[i - 1].exceeding;
    return count;
}

static void print_verdict(const struct comparison *comparison, FILE *out)
{
    const struct threshold *threshold = &comparison->reports[0].threshold;
    size_t exceeding = exceeding_count(comparison);
    if (exceeding)
        fprintf(out, "Over the threshold: %zu figure%s", exceeding, plural(exceeding));
    else
        fprintf(out, "Within the threshold: no figure");
    fprintf(out, " of %s grew by more than %g%%", metric_names[threshold->metric],
            100 * threshold->growth);
    if (threshold->noise_ns && threshold->metric != METRIC_CALLS &&
        threshold->metric != METRIC_BYTES)
        fprintf(out, " and %s", format_ns(threshold->noise_ns).text);
    fprintf(out, ".\n");
}

static void print_run(const struct compared_run *run)
{
    const struct summary *summary = &run->summary;
    printf("%c: ", run->letter);
    print_text(stdout, summary->source->path);
    uint32_t rank_count = summary->job->rank_count;
    bool is_part = summary->source->rank_count_is_known && summary->ranks.count < rank_count;
    printf(", %s", format_count(summary->ranks.count).text);
    if (is_part)
        printf(" of %s", format_count(rank_count).text);
    printf(" rank%s\n", plural(is_part ? rank_count : summary->ranks.count));
}

/* A region that changed by a fair part of the run says more than any total. */
static void print_chief_region(const struct report *report)
{
    enum { RUN_PER_NOTABLE_CHANGE = 20 };
    if (!report->regions.count)
        return;
    const struct change *region = &report->regions.items[0];
    int64_t before_ns = region->figures[BEFORE].max_ns, after_ns = region->figures[AFTER].max_ns;
    if (in_seconds(llabs(after_ns - before_ns)) * RUN_PER_NOTABLE_CHANGE <=
        report->runs[BEFORE]->figures.elapsed)
        return;
    printf("\nRegion ");
    print_text(stdout, region->name);
    printf(" went from %s in A to %s in %c, on the rank that spent most in it\n",
           format_ns(before_ns).text, format_ns(after_ns).text, report->runs[AFTER]->letter);
}

void comparison_print_text(const struct comparison *comparison, size_t max_rows)
{
    size_t count = comparison->run_count;
    for (size_t i = 0; i < count; i++)
        print_run(&comparison->runs[i]);
    print_chief_region(&comparison->reports[count - 2]);
    if (comparison->notes.list.count)
        putchar('\n');
    print_notes(&comparison->notes, 0);
    print_figures(comparison);
    for (size_t i = 1; i < count; i++) {
        if (count > 2)
            printf("\nFrom A to %c\n", comparison->runs[i].letter);
        for (enum diff_table which = 0; which < TABLES; which++)
            print_section(diff_table(which, &comparison->reports[i - 1], 1), max_rows);
    }
    if (comparison->reports[0].threshold.growth >= 0) {
        putchar('\n');
        print_verdict(comparison, stdout);
    }
}

static json_t *run_json(const struct comparison *comparison, size_t number)
{
    const struct compared_run *run = &comparison->runs[number];
    json_t *object = json_pack("{ss# so ss sI}", "run", &run->letter, 1, "path",
                               json_text(run->source.path), "source", run->source.format->name,
                               "ranks", (json_int_t)run->summary.ranks.count);
    for (enum figure_row row = 0; row < FIGURE_ROWS; row++) {
        double value = figure_of_run(comparison, number, row);
        bool is_integer = (row == ROW_CALLS || row == ROW_BYTES) && value < (double)INT64_MAX;
        json_object_set_new(object, figure_rows[row].key,
                            is_integer ? json_integer((json_int_t)value) : json_figure(value));
    }
    return object;
}

void comparison_print_json(const struct comparison *comparison)
{
    size_t count = comparison->run_count;
    const struct threshold *threshold = &comparison->reports[0].threshold;
    json_t *limit =
        threshold->growth < 0
            ? json_null()
            : json_pack("{ss sf sf}", "metric", metric_names[threshold->metric], "growth",
                        threshold->growth, "noise_s", in_seconds(threshold->noise_ns));
    json_t *runs = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(runs, run_json(comparison, i));
    json_t *whole =
        json_pack("{sO sO so so sb so}", "a", json_array_get(runs, 0), "b", json_array_get(runs, 1),
                  "runs", runs, "threshold", limit, "exceeded", exceeding_count(comparison) > 0,
                  "notes", json_notes(&comparison->notes));
    for (enum diff_table which = 0; which < TABLES; which++)
        json_object_set_new(whole, diff_table_names[which],
                            json_section(diff_table(which, comparison->reports, count - 1)));
    print_json(whole);
}

void comparison_print_csv(const struct comparison *comparison, const struct report_form *form,
                          enum diff_table which)
{
    print_section_alone(diff_table(which, comparison->reports, comparison->run_count - 1), form,
                        &comparison->notes);
    if (exceeding_count(comparison))
        print_verdict(comparison, stderr);
}
