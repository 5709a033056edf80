#include "tools/diff/report.h"

#include "base/safe_text.h"
#include "base/units.h"

/* clang-format off */
#define CHANGE_COLUMNS                                        \
    {"Time A", "seconds_a", COLUMN_SECONDS, false},           \
    {"Time B", "seconds_b", COLUMN_SECONDS, false},           \
    {"Change", NULL, COLUMN_SECONDS, true},                   \
    {"", "seconds_change", COLUMN_PERCENT, true},             \
    {NULL, "calls_a", COLUMN_COUNT, false},                   \
    {"Calls B", "calls_b", COLUMN_COUNT, false},              \
    {"Change", NULL, COLUMN_COUNT, true},                     \
    {NULL, "bytes_a", COLUMN_BYTES, false},                   \
    {"Bytes B", "bytes_b", COLUMN_BYTES, false},              \
    {"Change", NULL, COLUMN_BYTES, true},                     \
    {"", "status", COLUMN_TEXT, false}
/* clang-format on */

static double growth(const struct change *change, enum metric metric)
{
    return (double)measure(change, AFTER, metric) - (double)measure(change, BEFORE, metric);
}

static double relative_growth(const struct change *change, enum metric metric)
{
    return growth(change, metric) / (double)measure(change, BEFORE, metric);
}

static const char *status_of(const struct change *change)
{
    if (change->exceeds)
        return "exceeds";
    if (!change->figures[BEFORE].ranks || !change->figures[AFTER].ranks)
        return change->figures[AFTER].ranks ? "new" : "gone";
    return change->site[BEFORE] && change->site[BEFORE]->line != change->site[AFTER]->line ? "moved"
                                                                                           : "";
}

static void add_counts(struct table *table, const struct change *change, enum metric metric,
                       bool are_known)
{
    uint64_t before = measure(change, BEFORE, metric), after = measure(change, AFTER, metric);
    table_integer_if(table, are_known, (int64_t)before);
    table_integer_if(table, are_known, (int64_t)after);
    table_integer_if(table, are_known, (int64_t)(after - before));
}

static void add_change(struct table *table, const struct change *change,
                       const struct report *report)
{
    table_text(table, change->name);
    table_real(table, in_seconds(change->figures[BEFORE].ns));
    table_real(table, in_seconds(change->figures[AFTER].ns));
    table_real(table, growth(change, METRIC_TIME) / 1e9);
    table_real(table, relative_growth(change, METRIC_TIME));
    add_counts(table, change, METRIC_CALLS, true);
    add_counts(table, change, METRIC_BYTES, report->has_bytes);
    table_text(table, status_of(change));
}

static struct table functions_table(const struct report *report)
{
    static const struct column columns[] = {
        {"Function", "name", COLUMN_TEXT, false}, CHANGE_COLUMNS, {0}};
    struct table table = {.columns = columns};
    ARRAY_EACH (change, &report->functions)
        add_change(&table, change, report);
    return table;
}

/* "late.c:24", or "late.c:24->31" for a line that moved. */
static char *label_of(const struct change *change, const struct summary summaries[SIDES])
{
    const struct frame *before = change->site[BEFORE], *after = change->site[AFTER];
    int first = before && (before->line || !after) ? BEFORE : AFTER;
    char *label = leading_label(&summaries[first].groups, change->figures[first].key.site);
    if (first == AFTER || !after || before->line == after->line)
        return label;
    char *both = format_text("%s->%u", label, (unsigned)after->line);
    free(label);
    return both;
}

/* The path with the most time on one side, or NO_CALLER. */
static uint32_t chief_path(const struct report *report, const struct change *change, int side)
{
    return change->site[side]
               ? paths_of(&report->summaries[side], &change->figures[side])->items[0].site
               : NO_CALLER;
}

static void add_callers(struct table *table, const struct change *change,
                        const struct report *report)
{
    int shown = change->site[AFTER] ? AFTER : BEFORE;
    const struct summary *summary = &report->summaries[shown];
    SCOPED char *context =
        is_indirect(&summary->groups, chief_path(report, change, shown))
            ? context_label(&summary->groups, paths_of(summary, &change->figures[shown]))
            : NULL;
    table_text(table, context ?: "");
    for (int side = 0; side < SIDES; side++) {
        const struct call_groups *groups =
            change->site[side] ? &report->summaries[side].groups : NULL;
        uint32_t site = chief_path(report, change, side);
        table_site(table, groups ? caller_frame(groups, site) : NULL);
        table_path(table, groups, site);
    }
}

static struct table sites_table(const struct report *report)
{
    static const struct column columns[] = {
        {"Call site", NULL, COLUMN_TEXT, false},
        {NULL, "site_a", COLUMN_SITE, false},
        {NULL, "site_b", COLUMN_SITE, false},
        {"Function", "name", COLUMN_TEXT, false},
        CHANGE_COLUMNS,
        {"", NULL, COLUMN_TEXT, false},
        {NULL, "caller_a", COLUMN_SITE, false},
        {NULL, "path_a", COLUMN_PATH, false},
        {NULL, "caller_b", COLUMN_SITE, false},
        {NULL, "path_b", COLUMN_PATH, false},
        {0},
    };
    struct table table = {.columns = columns};
    ARRAY_EACH (change, &report->sites) {
        SCOPED char *label = label_of(change, report->summaries);
        table_text(&table, label);
        for (int side = 0; side < SIDES; side++) {
            const struct frame *frames = report->summaries[side].groups.frames;
            table_site(&table, change->site[side] ? &frames[change->figures[side].key.site] : NULL);
        }
        add_change(&table, change, report);
        add_callers(&table, change, report);
    }
    return table;
}

static void add_total(struct table *table, const char *name, const struct change *change,
                      enum metric metric, bool is_judged)
{
    table_text(table, name);
    for (int side = 0; side < SIDES; side++) {
        uint64_t value = measure(change, side, metric);
        struct figure figure = metric == METRIC_CALLS   ? format_count(value)
                               : metric == METRIC_BYTES ? format_bytes(value)
                                                        : format_ns(value);
        table_text(table, figure.text);
    }
    table_real(table, relative_growth(change, metric));
    table_text(table, is_judged && change->exceeds ? "exceeds" : "");
}

static struct table totals_table(const struct report *report)
{
    static const struct column columns[] = {
        {"", NULL, COLUMN_TEXT, false},   {"A", NULL, COLUMN_COUNT, false},
        {"B", NULL, COLUMN_COUNT, false}, {"Change", NULL, COLUMN_PERCENT, true},
        {"", NULL, COLUMN_TEXT, false},   {0},
    };
    static const char *const names[] = {
        [METRIC_TIME] = "Time in MPI", [METRIC_CALLS] = "Calls", [METRIC_BYTES] = "Bytes"};
    struct table table = {.columns = columns};
    add_total(&table, "Longest rank", &report->elapsed, METRIC_ELAPSED, true);
    for (enum metric metric = METRIC_TIME; metric <= METRIC_BYTES; metric++)
        if (metric != METRIC_BYTES || report->has_bytes)
            add_total(&table, names[metric], &report->all_calls, metric,
                      metric == report->threshold.metric);
    return table;
}

static void print_verdict(const struct report *report, FILE *out)
{
    const struct threshold *threshold = &report->threshold;
    if (report->exceeding)
        fprintf(out, "Over the threshold: %zu figure%s", report->exceeding,
                plural(report->exceeding));
    else
        fprintf(out, "Within the threshold: no figure");
    fprintf(out, " of %s grew by more than %g%%", metric_names[threshold->metric],
            100 * threshold->growth);
    if (threshold->noise_ns && threshold->metric != METRIC_CALLS &&
        threshold->metric != METRIC_BYTES)
        fprintf(out, " and %s", format_ns(threshold->noise_ns).text);
    fprintf(out, ".\n");
}

void report_print_text(const struct report *report, size_t max_rows)
{
    for (int side = 0; side < SIDES; side++) {
        const struct summary *summary = &report->summaries[side];
        printf("%c: ", 'A' + side);
        print_text(stdout, summary->source->path);
        uint32_t rank_count = summary->job->rank_count;
        bool is_part = summary->source->rank_count_is_known && summary->ranks.count < rank_count;
        printf(", %s", format_count(summary->ranks.count).text);
        if (is_part)
            printf(" of %s", format_count(rank_count).text);
        printf(" rank%s\n", plural(is_part ? rank_count : summary->ranks.count));
    }
    if (report->notes.list.count)
        putchar('\n');
    print_notes(&report->notes, 0);
    print_section(totals_table(report), 0);
    print_section(functions_table(report), max_rows);
    print_section(sites_table(report), max_rows);
    if (report->threshold.growth >= 0) {
        putchar('\n');
        print_verdict(report, stdout);
    }
}

static json_t *side_json(const struct report *report, int side)
{
    const struct summary *summary = &report->summaries[side];
    const struct total *all = &report->all_calls.figures[side];
    return json_pack("{so ss sI sf sf sI so}", "path", json_text(summary->source->path), "source",
                     summary->source->format->name, "ranks", (json_int_t)summary->ranks.count,
                     "elapsed_s", in_seconds(summary->longest_elapsed_ns), "seconds",
                     in_seconds(all->ns), "calls", (json_int_t)all->calls, "bytes",
                     report->has_bytes ? json_integer(all->bytes) : json_null());
}

void report_print_json(const struct report *report)
{
    const struct threshold *threshold = &report->threshold;
    json_t *limit =
        threshold->growth < 0
            ? json_null()
            : json_pack("{ss sf sf}", "metric", metric_names[threshold->metric], "growth",
                        threshold->growth, "noise_s", in_seconds(threshold->noise_ns));
    print_json(json_pack("{so so so sb so so so}", "a", side_json(report, BEFORE), "b",
                         side_json(report, AFTER), "threshold", limit, "exceeded",
                         report->exceeding > 0, "notes", json_notes(&report->notes), "functions",
                         json_section(functions_table(report)), "sites",
                         json_section(sites_table(report))));
}

void report_print_csv(const struct report *report, const struct report_form *form, bool of_sites)
{
    print_section_alone((of_sites ? sites_table : functions_table)(report), form, &report->notes);
    if (report->exceeding)
        print_verdict(report, stderr);
}
