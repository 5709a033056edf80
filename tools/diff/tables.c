#include "tools/diff/report.h"

#include "base/units.h"

#include <math.h>

/* clang-format off */
#define TIME_COLUMNS(key)                                     \
    {"Before", key "_a", COLUMN_SECONDS, false},              \
    {"After", key "_b", COLUMN_SECONDS, false},               \
    {"Change", NULL, COLUMN_SECONDS, true},                   \
    {"", key "_change", COLUMN_PERCENT, true}
#define LAST_COLUMNS {NULL, "run", COLUMN_TEXT, false}, {0}
#define CHANGE_COLUMNS                                        \
    TIME_COLUMNS("seconds"),                                  \
    {NULL, "calls_a", COLUMN_COUNT, false},                   \
    {"Calls", "calls_b", COLUMN_COUNT, false},                \
    {"Change", NULL, COLUMN_COUNT, true},                     \
    {NULL, "bytes_a", COLUMN_BYTES, false},                   \
    {"Bytes", "bytes_b", COLUMN_BYTES, false},                \
    {"Change", NULL, COLUMN_BYTES, true},                     \
    {"", "status", COLUMN_TEXT, false}
/* clang-format on */

static void add_times(struct table *table, double before_ns, double after_ns)
{
    table_real(table, in_seconds(before_ns));
    table_real(table, in_seconds(after_ns));
    table_real(table, in_seconds(after_ns - before_ns));
    table_real(table, ratio(after_ns - before_ns, before_ns));
}

static void add_run(struct table *table, const struct report *report)
{
    table_text(table, (char[]){report->runs[AFTER]->letter, '\0'});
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
    add_times(table, (double)change->figures[BEFORE].ns, (double)change->figures[AFTER].ns);
    add_counts(table, change, METRIC_CALLS, true);
    add_counts(table, change, METRIC_BYTES, report->has_bytes);
    table_text(table, status_of(change));
}

static void add_functions(struct table *table, const struct report *report)
{
    ARRAY_EACH (change, &report->functions) {
        add_change(table, change, report);
        add_run(table, report);
    }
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

static void add_sites(struct table *table, const struct report *report)
{
    ARRAY_EACH (change, &report->sites) {
        SCOPED char *label = label_of(change, report->summaries);
        table_text(table, label);
        for (int side = 0; side < SIDES; side++) {
            const struct frame *frames = report->summaries[side].groups.frames;
            table_site(table, change->site[side] ? &frames[change->figures[side].key.site] : NULL);
        }
        add_change(table, change, report);
        add_callers(table, change, report);
        add_run(table, report);
    }
}

/* A region's time is that of the rank with the most, which bounds the run whatever the ranks. */
static void add_regions(struct table *table, const struct report *report)
{
    ARRAY_EACH (change, &report->regions) {
        const struct total *figures = change->figures;
        table_text(table, change->name);
        add_times(table, (double)figures[BEFORE].max_ns, (double)figures[AFTER].max_ns);
        add_times(table, (double)figures[BEFORE].ns, (double)figures[AFTER].ns);
        add_counts(table, change, METRIC_CALLS, true);
        table_text(table, status_of(change));
        add_run(table, report);
    }
}

struct cause_change {
    struct run_cause sides[SIDES];
    size_t number;
};

static int64_t cause_distance(const struct cause_change *change)
{
    return llabs(change->sides[AFTER].ns - change->sides[BEFORE].ns);
}

static int by_cause_distance(const void *left, const void *right)
{
    const struct cause_change *a = left, *b = right;
    return ORDER(cause_distance(b), cause_distance(a)) ?: ORDER(a->number, b->number);
}

static void add_causes(struct table *table, const struct report *report)
{
    const struct compared_run *const *runs = report->runs;
    if (isnan(runs[BEFORE]->figures.waiting))
        return;
    ARRAY(struct cause_change) changes = {0};
    for (size_t i = 0; i < runs[BEFORE]->causes.count || i < runs[AFTER]->causes.count; i++) {
        struct cause_change change = {.number = i};
        for (int side = 0; side < SIDES; side++)
            if (i < runs[side]->causes.count)
                change.sides[side] = runs[side]->causes.items[i];
        if (change.sides[BEFORE].label || change.sides[AFTER].label)
            *ARRAY_PUSH(&changes) = change;
    }
    ARRAY_SORT(&changes, by_cause_distance);
    ARRAY_EACH (change, &changes) {
        add_times(table, (double)change->sides[BEFORE].ns, (double)change->sides[AFTER].ns);
        table_text(table, change->sides[BEFORE].ranks);
        table_text(table, change->sides[AFTER].ranks);
        table_text(table, change->sides[AFTER].label ?: change->sides[BEFORE].label);
        add_run(table, report);
    }
    ARRAY_FREE(&changes);
}

static void add_growing(struct table *table, const struct report *report)
{
    ARRAY_EACH (change, &report->growing) {
        SCOPED char *label = report->has_sites ? label_of(change, report->summaries) : NULL;
        table_text(table, label);
        table_site(table, change->site[AFTER] ?: change->site[BEFORE]);
        table_text(table, change->name);
        add_times(table, ns_per_rank(report, change, BEFORE), ns_per_rank(report, change, AFTER));
        for (int side = 0; side < SIDES; side++)
            table_real(table,
                       ratio(change->figures[side].calls, report->summaries[side].ranks.count));
        add_run(table, report);
    }
}

const char *const diff_table_names[] = {
    [TABLE_REGIONS] = "regions",     [TABLE_CAUSES] = "causes", [TABLE_GROWING] = "growing",
    [TABLE_FUNCTIONS] = "functions", [TABLE_SITES] = "sites",   NULL};

static const struct column region_columns[] = {
    {"Region, on its longest rank", "name", COLUMN_TEXT, false},
    TIME_COLUMNS("max_seconds"),
    {NULL, "seconds_a", COLUMN_SECONDS, false},
    {NULL, "seconds_b", COLUMN_SECONDS, false},
    {NULL, "added_seconds", COLUMN_SECONDS, false},
    {NULL, "seconds_change", COLUMN_PERCENT, false},
    {NULL, "visits_a", COLUMN_COUNT, false},
    {"Visits", "visits_b", COLUMN_COUNT, false},
    {"Change", NULL, COLUMN_COUNT, true},
    {"", "status", COLUMN_TEXT, false},
    LAST_COLUMNS};
static const struct column cause_columns[] = {TIME_COLUMNS("seconds"),
                                              {"Before on", "ranks_a", COLUMN_TEXT, false},
                                              {"After on", "ranks_b", COLUMN_TEXT, false},
                                              {"Cause of that waiting", "name", COLUMN_TEXT, false},
                                              LAST_COLUMNS};
static const struct column growing_columns[] = {
    {"Grows with the ranks, per rank", NULL, COLUMN_TEXT, false},
    {NULL, "site", COLUMN_SITE, false},
    {"Function", "name", COLUMN_TEXT, false},
    TIME_COLUMNS("seconds_per_rank"),
    {"Calls before", "calls_per_rank_a", COLUMN_COUNT, false},
    {"After", "calls_per_rank_b", COLUMN_COUNT, false},
    LAST_COLUMNS};
static const struct column function_columns[] = {
    {"Function", "name", COLUMN_TEXT, false}, CHANGE_COLUMNS, LAST_COLUMNS};
static const struct column site_columns[] = {{"Call site", NULL, COLUMN_TEXT, false},
                                             {NULL, "site_a", COLUMN_SITE, false},
                                             {NULL, "site_b", COLUMN_SITE, false},
                                             {"Function", "name", COLUMN_TEXT, false},
                                             CHANGE_COLUMNS,
                                             {"", NULL, COLUMN_TEXT, false},
                                             {NULL, "caller_a", COLUMN_SITE, false},
                                             {NULL, "path_a", COLUMN_PATH, false},
                                             {NULL, "caller_b", COLUMN_SITE, false},
                                             {NULL, "path_b", COLUMN_PATH, false},
                                             LAST_COLUMNS};

struct table diff_table(enum diff_table which, const struct report *reports, size_t count)
{
    static const struct {
        const struct column *columns;
        void (*add)(struct table *table, const struct report *report);
    } tables[TABLES] = {[TABLE_REGIONS] = {region_columns, add_regions},
                        [TABLE_CAUSES] = {cause_columns, add_causes},
                        [TABLE_GROWING] = {growing_columns, add_growing},
                        [TABLE_FUNCTIONS] = {function_columns, add_functions},
                        [TABLE_SITES] = {site_columns, add_sites}};
    struct table table = {.columns = tables[which].columns};
    for (size_t i = 0; i < count; i++)
        tables[which].add(&table, &reports[i]);
    return table;
}
