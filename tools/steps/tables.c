#include "tools/steps/results.h"
#include "tools/trace/labels.h"

#include <inttypes.h>
#include <math.h>

// clang-format off
#define CAUSE_COLUMNS                                                                              \
    {"Rank", "rank", COLUMN_ID, false},                                                            \
    {NULL, "late_ranks", COLUMN_COUNT, false},                                                     \
    {"Spent", "cause_s", COLUMN_SECONDS, true},                                                    \
    {"On", "cause", COLUMN_TEXT, false},                                                           \
    {NULL, "kind", COLUMN_TEXT, false},                                                            \
    {NULL, "site", COLUMN_SITE, false},                                                            \
    {NULL, "region", COLUMN_TEXT, false},                                                          \
    {NULL, "samples", COLUMN_COUNT, false}
// clang-format on

char *step_cause_label(const struct trace *trace, const struct step_cause *cause)
{
    if (cause->rank == TRACE_NONE)
        return NULL;
    const struct activity_time *excess = &cause->excess;
    SCOPED char *what = activity_label(trace, &excess->what);
    SCOPED char *samples = excess->what.kind == ACTIVITY_FUNCTION && excess->samples < FEW_SAMPLES
                               ? format_text(", by %" PRIu64 " samples", excess->samples)
                               : NULL;
    SCOPED char *others =
        cause->rank_count > 1 ? format_text("; %u ranks were late", cause->rank_count) : NULL;
    return format_text("%s%s%s", what, samples ?: "", others ?: "");
}

static void add_cause(struct table *table, const struct trace *trace,
                      const struct step_cause *cause)
{
    const struct activity *what = &cause->excess.what;
    bool is_known = cause->rank != TRACE_NONE;
    SCOPED char *label = step_cause_label(trace, cause);
    table_integer_if(table, is_known, cause->rank);
    table_integer_if(table, is_known, cause->rank_count ?: 1);
    table_real(table, is_known ? in_seconds(cause->excess.ns) : NAN);
    table_text(table, label);
    table_text(table, is_known ? activity_key(what) : NULL);
    table_site(table, is_known ? activity_site(trace, what) : NULL);
    table_text(table, is_known ? region_name(trace, what->region) : NULL);
    table_integer_if(table, is_known && what->kind == ACTIVITY_FUNCTION,
                     (int64_t)cause->excess.samples);
}

static void add_step(struct table *table, const struct step *step)
{
    table_integer(table, (int64_t)step->number);
    table_real(table, in_seconds(step->begin_ns));
    table_real(table, in_seconds(step_ns(step)));
    table_text(table, step->is_partial ? "or more" : "");
}

#define STEP_COLUMNS                                                                               \
    {"Step", "number", COLUMN_ID, false}, {"Begins", "begin_s", COLUMN_SECONDS, false},            \
        {"Time", "seconds", COLUMN_SECONDS, false},                                                \
    {                                                                                              \
        "", "bound", COLUMN_TEXT, false                                                            \
    }

static void add_step_row(struct table *table, const void *list, size_t row)
{
    add_step(table, step_at(list, row));
}

struct table steps_table(const struct step_results *results)
{
    static const struct column columns[] = {STEP_COLUMNS, {0}};
    const step_list *list = &results->steps->list;
    return (struct table){.columns = columns, .rows = {list->count, add_step_row, list}};
}

static void add_slow_row(struct table *table, const void *subject, size_t row)
{
    const struct step_results *results = subject;
    const struct slow_step *slow = slow_step_at(results->report, row);
    add_step(table, &slow->step);
    table_real(table, in_seconds(slow->usual_ns));
    table_integer_if(table, slow->period, (int64_t)slow->period);
    add_cause(table, results->steps->trace, &slow->cause);
}

struct table slow_table(const struct step_results *results)
{
    static const struct column columns[] = {STEP_COLUMNS,
                                            {"Usual", "usual_s", COLUMN_SECONDS, false},
                                            {NULL, "period", COLUMN_COUNT, false},
                                            CAUSE_COLUMNS,
                                            {0}};
    return (struct table){.columns = columns,
                          .rows = {results->report->slow.count, add_slow_row, results}};
}

static size_t outlier_count(const struct step_report *report)
{
    size_t count = 0;
    while (count < report->slow.count && !slow_step_at(report, count)->period)
        count++;
    return count;
}

struct table outliers_table(const struct step_results *results)
{
    struct table table = slow_table(results);
    table.rows.count = outlier_count(results->report);
    return table;
}

struct table periods_table(const struct step_results *results)
{
    static const struct column columns[] = {{"Every", "every", COLUMN_ID, false},
                                            {"First", "first", COLUMN_ID, false},
                                            {"Steps", "count", COLUMN_COUNT, false},
                                            {"Time", "seconds", COLUMN_SECONDS, false},
                                            {"Longer by", "extra_s", COLUMN_SECONDS, false},
                                            CAUSE_COLUMNS,
                                            {0}};
    struct table table = {.columns = columns};
    ARRAY_EACH (period, &results->report->periods) {
        table_integer(&table, (int64_t)period->every);
        table_integer(&table, (int64_t)period->first);
        table_integer(&table, (int64_t)period->count);
        table_real(&table, in_seconds(period->ns));
        table_real(&table, in_seconds(period->extra_ns));
        add_cause(&table, results->steps->trace, &period->cause);
    }
    return table;
}

struct table distribution_table(const struct step_results *results)
{
    static const double shares[] = {0, 0.25, 0.5, 0.75, 0.9, 0.99, 1};
    static const struct column columns[] = {{"Mean", "mean_s", COLUMN_SECONDS, false},
                                            {"Shortest", "min_s", COLUMN_SECONDS, false},
                                            {"25%", "p25_s", COLUMN_SECONDS, false},
                                            {"Median", "median_s", COLUMN_SECONDS, false},
                                            {"75%", "p75_s", COLUMN_SECONDS, false},
                                            {"90%", "p90_s", COLUMN_SECONDS, false},
                                            {"99%", "p99_s", COLUMN_SECONDS, false},
                                            {"Longest", "max_s", COLUMN_SECONDS, false},
                                            {0}};
    struct table table = {.columns = columns};
    int64_t sum_ns = 0, count = 0;
    LIST_EACH (struct step, step, &results->steps->list) {
        sum_ns += step->is_partial ? 0 : step_ns(step);
        count += !step->is_partial;
    }
    if (!count)
        return table;
    table_real(&table, in_seconds(ratio(sum_ns, count)));
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        table_real(&table, in_seconds(step_quantile_ns(all_steps(results), shares[i])));
    return table;
}

/* The slowest step with its neighbours, or else some from the middle. */
char *steps_setting_for(const struct step_results *results)
{
    enum { USUAL_STEPS = 10 };
    const struct run_steps *steps = results->steps;
    if (!steps->list.count || !steps->trace->is_ours || !steps->has_true_numbers)
        return NULL;
    uint64_t first =
        step_at(&steps->list, steps->list.count > 2 * USUAL_STEPS ? steps->list.count / 2 : 0)
            ->number;
    uint64_t last = first + USUAL_STEPS - 1;
    if (results->report->slow.count) {
        uint64_t slowest = slow_step_at(results->report, 0)->step.number;
        first = slowest - (slowest > 1);
        last = slowest + 1;
    }
    return format_text("%s:%" PRIu64 "-%" PRIu64, steps->where, first, last);
}

/* The limit lies below the outliers, or without them below the other slow steps. */
char *slow_steps_setting_for(const struct step_results *results)
{
    const struct step_report *report = results->report;
    const struct run_steps *steps = results->steps;
    if (!steps->list.count || !steps->trace->is_ours)
        return NULL;
    double factor = DEFAULT_SLOW_FACTOR;
    for (size_t i = 0, count = outlier_count(report) ?: report->slow.count; i < count; i++)
        if (step_ns(&slow_step_at(report, i)->step) / DEFAULT_SLOW_FACTOR <
            slow_step_at(report, i)->usual_ns)
            factor = LEAST_SLOW_FACTOR;
    return results->limit ? format_text("%s:%s", steps->where, results->limit)
                          : format_text("%s:%gx", steps->where, factor);
}

/* The one row of a table, or null. */
static json_t *json_row(struct table table)
{
    json_t *rows = json_section(table), *row = json_incref(json_array_get(rows, 0));
    json_decref(rows);
    return row ?: json_null();
}

static struct table drift_table(const struct step_results *results)
{
    static const struct column columns[] = {{NULL, "from", COLUMN_ID, false},
                                            {NULL, "early_s", COLUMN_SECONDS, false},
                                            {NULL, "late_s", COLUMN_SECONDS, false},
                                            CAUSE_COLUMNS,
                                            {0}};
    const struct step_drift *drift = &results->report->drift;
    struct table table = {.columns = columns};
    if (drift->from) {
        table_integer(&table, (int64_t)drift->from);
        table_real(&table, in_seconds(drift->early_ns));
        table_real(&table, in_seconds(drift->late_ns));
        add_cause(&table, results->steps->trace, &drift->cause);
    }
    return table;
}

static json_t *json_repetition(const struct repetition *other)
{
    return other->where ? json_pack("{so sI}", "where", json_text(other->where), "steps",
                                    (json_int_t)other->visits)
                        : json_null();
}

static json_t *json_time(const struct run_steps *steps, int64_t ns)
{
    return steps->list.count && ns >= 0 ? json_real(in_seconds(ns)) : json_null();
}

void print_steps_json(const struct step_results *results)
{
    const struct run_steps *steps = results->steps;
    SCOPED char *some = steps_setting_for(results);
    SCOPED char *slow = slow_steps_setting_for(results);
    json_t *head = json_pack(
        "{so so so so so so so so so so s{so so} so}", "path", json_text(steps->trace->path),
        "where", json_text(steps->where), "shorter", json_repetition(&steps->shorter), "longer",
        json_repetition(&steps->longer), "setup_s", json_time(steps, steps->setup_ns), "tail_s",
        json_time(steps, steps->tail_ns), "usual_s", json_time(steps, results->report->usual_ns),
        "distribution", json_row(distribution_table(results)), "drift",
        json_row(drift_table(results)), "periods", json_section(periods_table(results)), "settings",
        "TRACE_STEPS", json_text(some), "TRACE_SLOW_STEPS", json_text(slow), "notes",
        json_notes(results->notes));
    putchar('{');
    json_dumpf(head, stdout, JSON_STYLE | JSON_EMBED);
    json_decref(head);
    printf(",\n\"slow\": ");
    print_long_section_json(slow_table(results));
    printf(",\n\"steps\": ");
    print_long_section_json(steps_table(results));
    printf("}\n");
}
