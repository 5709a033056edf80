/* The report as tables. Those with rows for each rank are made as they are printed. */
#include "tools/waits/waits.h"

/* clang-format off */
#define SECONDS_AND_SHARE(heading, key)                       \
    {heading, key "_s", COLUMN_SECONDS, false},               \
    {(heading) ? "%" : NULL, key "_share", COLUMN_PERCENT, false}
#define SPLIT_COLUMNS(unclassified_heading)                   \
    {"Recorded", "elapsed_s", COLUMN_SECONDS, false},         \
    {NULL, "mpi_s", COLUMN_SECONDS, false},                   \
    SECONDS_AND_SHARE("Outside MPI", "outside"),              \
    SECONDS_AND_SHARE("Waiting", "wait"),                     \
    SECONDS_AND_SHARE("Rest of MPI", "rest"),                 \
    SECONDS_AND_SHARE(unclassified_heading, "unclassified"),  \
    {NULL, "listening_s", COLUMN_SECONDS, false}
#define RANK_COLUMNS {"Rank", "rank", COLUMN_ID, false}, {NULL, "threads", COLUMN_COUNT, false}
#define RANK_EXTRAS                                           \
    {NULL, "awaits_threads_s", COLUMN_SECONDS, false},        \
    {NULL, "startup_s", COLUMN_SECONDS, false}
#define REGION_COLUMNS {"Region", "region", COLUMN_TEXT, false}
/* clang-format on */

static void table_time(struct table *table, int64_t ns, int64_t whole_ns)
{
    table_real(table, in_seconds(ns));
    table_real(table, ratio(ns, whole_ns));
}

static void table_split(struct table *table, const struct time_split *time)
{
    table_real(table, in_seconds(time->elapsed_ns));
    table_real(table, in_seconds(time->mpi_ns));
    table_time(table, time->elapsed_ns - time->mpi_ns, time->elapsed_ns);
    table_time(table, time->wait_ns, time->elapsed_ns);
    table_time(table, rest_of_mpi_ns(time), time->elapsed_ns);
    table_time(table, time->kind_ns[WAIT_UNCLASSIFIED], time->elapsed_ns);
    table_real(table, in_seconds(time->listening_ns));
}

static bool has_unclassified(const struct results *results)
{
    return results->report->unclassified.count;
}

static void add_rank(struct table *table, const void *ranks, size_t row)
{
    const struct rank_total *total = (const struct rank_total *)ranks + row;
    table_integer(table, total->rank);
    table_integer(table, total->threads);
    table_split(table, &total->time);
    table_real(table, in_seconds(total->time.awaits_threads_ns));
    table_real(table, in_seconds(total->time.startup_ns));
}

static struct table table_of_ranks(const struct results *results, const struct rank_total *ranks,
                                   size_t count)
{
    static const struct column all[] = {
        RANK_COLUMNS, SPLIT_COLUMNS("Unclassified"), RANK_EXTRAS, {0}};
    static const struct column fewer[] = {RANK_COLUMNS, SPLIT_COLUMNS(NULL), RANK_EXTRAS, {0}};
    return (struct table){has_unclassified(results) ? all : fewer,
                          .rows = {count, add_rank, ranks}};
}

struct table ranks_table(const struct results *results)
{
    return table_of_ranks(results, results->report->ranks.items, results->report->ranks.count);
}

static int by_wait(const void *left, const void *right)
{
    const struct rank_total *a = left, *b = right;
    return ORDER(b->time.wait_ns, a->time.wait_ns) ?: ORDER(a->rank, b->rank);
}

struct table ranks_by_wait_table(const struct results *results)
{
    ARRAY(struct rank_total) ranks = {0};
    ARRAY_EACH (rank, &results->report->ranks)
        *ARRAY_PUSH(&ranks) = *rank;
    ARRAY_SORT(&ranks, by_wait);
    struct table table = table_of_ranks(results, ranks.items, ranks.count);
    table.owned = ranks.items;
    return table;
}

struct table regions_table(const struct results *results)
{
    static const struct column all[] = {REGION_COLUMNS, SPLIT_COLUMNS("Unclassified"), {0}};
    static const struct column fewer[] = {REGION_COLUMNS, SPLIT_COLUMNS(NULL), {0}};
    struct table table = {.columns = has_unclassified(results) ? all : fewer};
    ARRAY_EACH (region, &results->report->regions) {
        table_text(&table, region_name(results->trace, region->region));
        table_split(&table, &region->time);
    }
    return table;
}

struct table kinds_table(const struct results *results)
{
    static const struct column columns[] = {{"Kind of wait", NULL, COLUMN_TEXT, false},
                                            {NULL, "kind", COLUMN_TEXT, false},
                                            {"Time", "seconds", COLUMN_SECONDS, false},
                                            {"%", "share", COLUMN_PERCENT, false},
                                            {0}};
    const struct time_split *total = &results->report->total;
    struct table table = {.columns = columns};
    for (int kind = WAIT_NONE + 1; kind < WAIT_UNCLASSIFIED; kind++)
        if (total->kind_ns[kind]) {
            table_text(&table, wait_names[kind].label);
            table_text(&table, wait_names[kind].key);
            table_time(&table, total->kind_ns[kind], total->elapsed_ns);
        }
    return table;
}

struct table waits_table(const struct results *results)
{
    static const struct column columns[] = {{"Kind", "kind", COLUMN_TEXT, false},
                                            {"Time", "seconds", COLUMN_SECONDS, false},
                                            {"%", "share", COLUMN_PERCENT, false},
                                            {"Waits", "count", COLUMN_COUNT, false},
                                            {"Most on", "rank", COLUMN_ID, false},
                                            {"At", NULL, COLUMN_TEXT, false},
                                            CALL_COLUMNS("call", "site"),
                                            {"Most for", "cause_rank", COLUMN_ID, false},
                                            {"At", NULL, COLUMN_TEXT, false},
                                            CALL_COLUMNS("cause_call", "cause"),
                                            {NULL, "longest_s", COLUMN_SECONDS, false},
                                            {NULL, "longest_begin_s", COLUMN_SECONDS, false},
                                            PATH_COLUMNS(""),
                                            PATH_COLUMNS("cause_"),
                                            {0}};
    struct table table = {.columns = columns};
    ARRAY_EACH (finding, &results->report->findings) {
        table_text(&table, wait_names[finding->kind].key);
        table_time(&table, finding->ns, results->report->total.elapsed_ns);
        table_integer(&table, finding->count);
        table_integer(&table, finding->ranks.list.items[0].rank);
        table_call_label(&table, results->trace, finding->at, &finding->paths);
        table_call(&table, results->trace, finding->at);
        table_integer(&table, finding->cause_ranks.list.items[0].rank);
        table_call_label(&table, results->trace, finding->cause, &finding->cause_paths);
        table_call(&table, results->trace, finding->cause);
        table_real(&table, in_seconds(finding->longest.end_ns - finding->longest.call.begin_ns));
        table_real(&table, in_seconds(finding->longest.call.begin_ns));
        table_call_path(&table, results->trace, finding->at);
        table_call_path(&table, results->trace, finding->cause);
    }
    return table;
}

struct table unclassified_table(const struct results *results)
{
    static const struct column columns[] = {
        {"Unclassified: partner unknown", NULL, COLUMN_TEXT, false},
        CALL_COLUMNS("call", "site"),
        {"Time", "seconds", COLUMN_SECONDS, false},
        {"%", "share", COLUMN_PERCENT, false},
        {"Calls", "count", COLUMN_COUNT, false},
        PATH_COLUMNS(""),
        {0}};
    struct table table = {.columns = columns};
    ARRAY_EACH (site, &results->report->unclassified) {
        table_call_label(&table, results->trace, site->at, &site->paths);
        table_call(&table, results->trace, site->at);
        table_time(&table, site->ns, results->report->total.elapsed_ns);
        table_integer(&table, site->count);
        table_call_path(&table, results->trace, site->at);
    }
    return table;
}

static void add_path_rank(struct table *table, const void *subject, size_t row)
{
    const struct results *results = subject;
    const struct rank_time *rank = &results->report->path_ranks.list.items[row];
    table_integer(table, rank->rank);
    table_time(table, rank->ns, results->report->path_ns);
}

struct table path_ranks_table(const struct results *results)
{
    static const struct column columns[] = {{"Rank", "rank", COLUMN_ID, false},
                                            {"On the path", "seconds", COLUMN_SECONDS, false},
                                            {"%", "share", COLUMN_PERCENT, false},
                                            {0}};
    return (struct table){columns,
                          .rows = {results->report->path_ranks.list.count, add_path_rank, results}};
}

static void add_path_stretch(struct table *table, const void *subject, size_t row)
{
    const struct results *results = subject;
    const struct path_stretch *piece = &results->report->path_stretches.items[row];
    SCOPED char *label = stretch_label(results->trace, &piece->stretch);
    table_integer(table, piece->rank);
    table_time(table, piece->ns, results->report->path_ns);
    table_text(table, label);
    table_text(table, piece->stretch.in_call ? "mpi" : "code");
    table_call(table, results->trace, piece->stretch.from);
    table_call(table, results->trace, piece->stretch.to);
    table_call_path(table, results->trace, piece->stretch.from);
    table_call_path(table, results->trace, piece->stretch.to);
}

struct table path_stretches_table(const struct results *results)
{
    static const struct column columns[] = {{"Rank", "rank", COLUMN_ID, false},
                                            {"On the path", "seconds", COLUMN_SECONDS, false},
                                            {"%", "share", COLUMN_PERCENT, false},
                                            {"Stretch", NULL, COLUMN_TEXT, false},
                                            {NULL, "in", COLUMN_TEXT, false},
                                            CALL_COLUMNS("from_call", "from"),
                                            CALL_COLUMNS("to_call", "to"),
                                            PATH_COLUMNS("from_"),
                                            PATH_COLUMNS("to_"),
                                            {0}};
    return (struct table){
        columns, .rows = {results->report->path_stretches.count, add_path_stretch, results}};
}
