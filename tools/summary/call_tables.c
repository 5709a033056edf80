#include "tools/summary/tables.h"

#include <math.h>

enum { MAX_SIZE_RANGES = 8 };

void add_figures(struct table *table, const struct total *total, const struct summary *summary)
{
    table_integer(table, total->calls);
    table_integer(table, total->bytes);
    table_real(table, in_seconds(total->ns));
    bool is_startup = total->ranks && summary->is_startup.items[total->key.function];
    table_real(table, is_startup ? NAN : ratio(total->ns, summary->calls_ns));
    table_real(table, ratio(total->ns - total->unfinished_ns, total->calls) / 1e9);
}

// clang-format off
#define SITE_COLUMNS(heading) {heading, NULL, COLUMN_TEXT, false}, {NULL, "site", COLUMN_SITE, false}
#define CALLER_COLUMNS(heading)                                                                    \
    {heading, NULL, COLUMN_TEXT, false}, {NULL, "caller", COLUMN_SITE, false},                     \
    {NULL, "path", COLUMN_PATH, false}
#define EXTREME_COLUMNS                                                                            \
    {"Shortest", "shortest_s", COLUMN_SECONDS, false},                                             \
    {"Longest", "longest_s", COLUMN_SECONDS, false}
// clang-format on

static void add_extremes(struct table *table, const struct total *total)
{
    bool known = extremes_are_known(total->extremes);
    table_real(table, known ? in_seconds(total->extremes.shortest) : NAN);
    table_real(table, known ? in_seconds(total->extremes.longest) : NAN);
}

static void add_site(struct table *table, const struct total *total, const struct summary *summary)
{
    SCOPED char *label = leading_label(&summary->groups, total->key.site);
    table_text(table, label);
    table_site(table, &summary->job->sites.items[total->key.site]);
}

static void add_caller(struct table *table, const struct total *total,
                       const struct summary *summary)
{
    const path_shares *paths = paths_of(summary, total);
    SCOPED char *text = context_label(&summary->groups, paths);
    table_text(table, text);
    table_site(table, caller_frame(&summary->groups, paths->items[0].site));
    table_path(table, &summary->groups, paths->items[0].site);
}

typedef void row_maker(struct table *table, const struct total *total,
                       const struct summary *summary);

static void add_rows(struct table *table, const struct summary *summary,
                     const struct totals *totals, enum profile_row_kind kind, row_maker *add_row)
{
    enum total_order order = totals->grouping & BY_BIN ? ORDER_BY_NAME : ORDER_BY_TIME;
    total_list list = totals_list(totals, kind, order, summary->job);
    ARRAY_EACH (total, &list)
        add_row(table, total, summary);
    ARRAY_FREE(&list);
}

static void add_function(struct table *table, const struct total *total,
                         const struct summary *summary)
{
    table_text(table, total_name(total, summary->job));
    add_figures(table, total, summary);
    table_integer(table, total->ranks);
    table_real(table, in_seconds(total->max_ns));
    table_integer(table, total->max_rank);
}

struct table functions_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Function", "name", COLUMN_TEXT, false},  FIGURE_COLUMNS,
        {NULL, "ranks", COLUMN_COUNT, false},      {"Most", "max_seconds", COLUMN_SECONDS, false},
        {"on rank", "max_rank", COLUMN_ID, false}, {0},
    };
    struct table table = {.columns = columns};
    add_rows(&table, summary, &summary->functions, ROW_CALL, add_function);
    return table;
}

static void add_call_site(struct table *table, const struct total *total,
                          const struct summary *summary)
{
    add_site(table, total, summary);
    table_text(table, total_name(total, summary->job));
    add_figures(table, total, summary);
    add_extremes(table, total);
    table_integer(table, total->ranks);
    table_integer(table, total->throttled_calls);
    add_caller(table, total, summary);
}

struct table sites_table(const struct summary *summary)
{
    static const struct column columns[] = {
        SITE_COLUMNS("Call site"),
        {"Function", "name", COLUMN_TEXT, false},
        FIGURE_COLUMNS,
        EXTREME_COLUMNS,
        {"Ranks", "ranks", COLUMN_COUNT, false},
        {NULL, "throttled_calls", COLUMN_COUNT, false},
        CALLER_COLUMNS("In"),
        {0},
    };
    struct table table = {.columns = columns};
    add_rows(&table, summary, &summary->sites, ROW_CALL, add_call_site);
    return table;
}

static void add_throttled(struct table *table, const struct total *total,
                          const struct summary *summary)
{
    if (!total->throttled_calls)
        return;
    add_site(table, total, summary);
    table_text(table, total_name(total, summary->job));
    table_integer(table, total->calls);
    table_integer(table, total->throttled_calls);
    add_caller(table, total, summary);
}

struct table throttled_table(const struct summary *summary)
{
    static const struct column columns[] = {
        SITE_COLUMNS("Throttled site"),
        {"Name", "name", COLUMN_TEXT, false},
        {"Calls", "calls", COLUMN_COUNT, false},
        {"Not traced (TRACE_THROTTLE)", "throttled_calls", COLUMN_COUNT, false},
        CALLER_COLUMNS("In"),
        {0},
    };
    struct table table = {.columns = columns};
    for (enum profile_row_kind kind = ROW_CALL; kind <= ROW_MARKER; kind++)
        add_rows(&table, summary, &summary->sites, kind, add_throttled);
    return table;
}

static void add_region(struct table *table, const struct total *visits,
                       const struct summary *summary)
{
    struct total_key key = {.kind = ROW_CALL, .region = visits->key.region};
    const struct total *found = map_find(&summary->regions.map, &key);
    struct total calls = found ? *found : (struct total){0};
    table_text(table, total_name(visits, summary->job));
    table_integer(table, visits->calls);
    table_real(table, in_seconds(visits->ns));
    table_real(table,
               summary->has_uncounted_threads ? NAN : ratio(visits->ns, summary->sum.run_ns));
    add_extremes(table, visits);
    table_integer(table, calls.calls);
    table_integer(table, calls.bytes);
    table_real(table, in_seconds(calls.ns));
    table_real(table, ratio(calls.ns, summary->calls_ns));
}

/* A region that was entered before the bracket, or never left, has calls but no visit. */
static void add_unvisited_region(struct table *table, const struct total *calls,
                                 const struct summary *summary)
{
    struct total visits = {.key = {.kind = ROW_REGION, .region = calls->key.region}};
    if (visits.key.region && !map_find(&summary->regions.map, &visits.key))
        add_region(table, &visits, summary);
}

struct table regions_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Region", "name", COLUMN_TEXT, false},
        {"Visits", "visits", COLUMN_COUNT, false},
        {"Time", "seconds", COLUMN_SECONDS, false},
        {"Of run", "share_of_run", COLUMN_PERCENT, false},
        EXTREME_COLUMNS,
        {"Own MPI calls", "calls", COLUMN_COUNT, false},
        {"Bytes", "bytes", COLUMN_BYTES, false},
        {"Their time", "mpi_s", COLUMN_SECONDS, false},
        {"Of MPI", "share_of_mpi", COLUMN_PERCENT, false},
        {0},
    };
    struct table table = {.columns = columns};
    add_rows(&table, summary, &summary->regions, ROW_REGION, add_region);
    add_rows(&table, summary, &summary->regions, ROW_CALL, add_unvisited_region);
    return table;
}

static void add_region_function(struct table *table, const struct total *total,
                                const struct summary *summary)
{
    table_text(table, total->key.region ? summary->job->regions.items[total->key.region] : NULL);
    table_text(table, total_name(total, summary->job));
    add_figures(table, total, summary);
}

struct table region_functions_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Region", "region", COLUMN_TEXT, false},
        {"Function", "name", COLUMN_TEXT, false},
        FIGURE_COLUMNS,
        {0},
    };
    struct table table = {.columns = columns};
    if (summary->job->regions.count > 1)
        add_rows(&table, summary, &summary->region_calls, ROW_CALL, add_region_function);
    return table;
}

static void add_marker(struct table *table, const struct total *total,
                       const struct summary *summary)
{
    table_text(table, total_name(total, summary->job));
    table_integer(table, total->calls);
    table_integer(table, total->ranks);
}

struct table markers_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Marker", "name", COLUMN_TEXT, false},
        {"Count", "count", COLUMN_COUNT, false},
        {"Ranks", "ranks", COLUMN_COUNT, false},
        {0},
    };
    struct table table = {.columns = columns};
    add_rows(&table, summary, &summary->regions, ROW_MARKER, add_marker);
    return table;
}

uint64_t least_bytes(unsigned bin)
{
    return bin > 1 ? UINT64_C(1) << (bin - 2) : 0;
}

static void add_size(struct table *table, const struct total *total, const struct summary *summary)
{
    if (total->key.bin == PROFILE_NO_SIZE)
        return;
    table_text(table, total_name(total, summary->job));
    table_integer(table, least_bytes(total->key.bin));
    table_integer(table, least_bytes(total->key.bin + 1));
    add_figures(table, total, summary);
}

struct table sizes_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Function", "name", COLUMN_TEXT, false},
        {"Size from", "from_bytes", COLUMN_BYTES, false},
        {"to below", "below_bytes", COLUMN_BYTES, false},
        FIGURE_COLUMNS,
        {0},
    };
    struct table table = {.columns = columns};
    add_rows(&table, summary, &summary->sizes, ROW_CALL, add_size);
    return table;
}

/* Joins `width` powers of two in each range. Empty messages keep a range of their own. */
static void add_size_ranges(struct table *table, const struct summary *summary, unsigned width)
{
    struct total ranges[PROFILE_BINS] = {0};
    for (size_t i = 0; i < summary->sizes.map.count; i++) {
        const struct total *total = map_value(&summary->sizes.map, i);
        unsigned bin = total->key.kind == ROW_CALL ? total->key.bin : PROFILE_NO_SIZE;
        struct total *range = &ranges[bin < 2 ? bin : bin - (bin - 2) % width];
        range->calls += total->calls;
        range->bytes += total->bytes;
        range->ns += total->ns;
    }
    for (unsigned bin = 1; bin < PROFILE_BINS; bin++) {
        if (!ranges[bin].calls && !ranges[bin].bytes)
            continue;
        unsigned end = bin == 1 ? 2 : bin + width;
        table_integer(table, least_bytes(bin));
        table_integer(table, least_bytes(end < PROFILE_BINS ? end : PROFILE_BINS));
        add_figures(table, &ranges[bin], summary);
    }
}

struct table size_ranges_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Size from", NULL, COLUMN_BYTES, false},
        {"to below", NULL, COLUMN_BYTES, false},
        FIGURE_COLUMNS,
        {0},
    };
    struct table table = {.columns = columns};
    for (unsigned width = 1;; width++) {
        add_size_ranges(&table, summary, width);
        if (table_row_count(&table) <= MAX_SIZE_RANGES)
            return table;
        table_free(&table);
    }
}
