/* The report as tables, and as JSON made of them. */
#include "tools/trace/caveats.h"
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

static struct table table_of_ranks(const struct results *results, const struct rank_total *ranks,
                                   size_t count)
{
    static const struct column all[] = {
        RANK_COLUMNS, SPLIT_COLUMNS("Unclassified"), RANK_EXTRAS, {0}};
    static const struct column fewer[] = {RANK_COLUMNS, SPLIT_COLUMNS(NULL), RANK_EXTRAS, {0}};
    struct table table = {.columns = has_unclassified(results) ? all : fewer};
    for (size_t i = 0; i < count; i++) {
        table_integer(&table, ranks[i].rank);
        table_integer(&table, ranks[i].threads);
        table_split(&table, &ranks[i].time);
        table_real(&table, in_seconds(ranks[i].time.awaits_threads_ns));
        table_real(&table, in_seconds(ranks[i].time.startup_ns));
    }
    return table;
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
    ARRAY_FREE(&ranks);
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

struct table path_ranks_table(const struct results *results)
{
    static const struct column columns[] = {{"Rank", "rank", COLUMN_ID, false},
                                            {"On the path", "seconds", COLUMN_SECONDS, false},
                                            {"%", "share", COLUMN_PERCENT, false},
                                            {0}};
    struct table table = {.columns = columns};
    ARRAY_EACH (rank, &results->report->path_ranks.list) {
        table_integer(&table, rank->rank);
        table_time(&table, rank->ns, results->report->path_ns);
    }
    return table;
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
    struct table table = {.columns = columns};
    ARRAY_EACH (piece, &results->report->path_stretches) {
        SCOPED char *label = stretch_label(results->trace, &piece->stretch);
        table_integer(&table, piece->rank);
        table_time(&table, piece->ns, results->report->path_ns);
        table_text(&table, label);
        table_text(&table, piece->stretch.in_call ? "mpi" : "code");
        table_call(&table, results->trace, piece->stretch.from);
        table_call(&table, results->trace, piece->stretch.to);
        table_call_path(&table, results->trace, piece->stretch.from);
        table_call_path(&table, results->trace, piece->stretch.to);
    }
    return table;
}

static json_t *json_rank_times(const struct rank_times *times)
{
    json_t *list = json_array();
    ARRAY_EACH (time, &times->list)
        json_array_append_new(list, json_pack("{sI sf}", "rank", (json_int_t)time->rank, "seconds",
                                              in_seconds(time->ns)));
    return list;
}

/* Adds a call's members to an object, as a table's row would have them. */
static json_t *with_call(json_t *object, const struct column *columns, const struct trace *trace,
                         struct call_site at)
{
    struct table table = {.columns = columns};
    table_call(&table, trace, at);
    table_call_path(&table, trace, at);
    json_t *rows = json_section(table);
    json_object_update(object, json_array_get(rows, 0));
    json_decref(rows);
    return object;
}

static void add_finding_details(json_t *row, const struct trace *trace,
                                const struct finding *finding)
{
    static const struct column at[] = {CALL_COLUMNS("call", "site"), PATH_COLUMNS(""), {0}};
    static const struct column from[] = {
        CALL_COLUMNS("from_call", "from"), PATH_COLUMNS("from_"), {0}};
    static const struct column to[] = {CALL_COLUMNS("to_call", "to"), PATH_COLUMNS("to_"), {0}};
    json_t *chain = json_array();
    ARRAY_EACH (link, &finding->chain) {
        json_t *wait = json_pack("{sI ss}", "rank", (json_int_t)link->rank, "kind",
                                 wait_names[link->kind].key);
        json_array_append_new(chain, with_call(wait, at, trace, link->at));
    }
    json_t *origin =
        json_pack("{sI sf ss}", "rank", (json_int_t)finding->origin_rank, "share",
                  finding->origin_share, "in", finding->origin.stretch.in_call ? "mpi" : "code");
    with_call(origin, from, trace, finding->origin.stretch.from);
    with_call(origin, to, trace, finding->origin.stretch.to);
    const struct frame *site = activity_site(trace, &finding->origin);
    const char *region = region_name(trace, finding->origin.region);
    json_object_set_new(origin, "kind", json_string(activity_key(&finding->origin)));
    json_object_set_new(origin, "site", site ? json_site(site) : json_null());
    json_object_set_new(origin, "region", region ? json_text(region) : json_null());
    json_object_set_new(row, "ranks", json_rank_times(&finding->ranks));
    json_object_set_new(row, "cause_ranks", json_rank_times(&finding->cause_ranks));
    json_object_set_new(row, "chain", chain);
    json_object_set_new(row, "origin", origin);
}

json_t *report_json(const struct results *results)
{
    const struct wait_report *report = results->report;
    json_t *waits = json_section(waits_table(results));
    for (size_t i = 0; i < report->findings.count; i++)
        add_finding_details(json_array_get(waits, i), results->trace, &report->findings.items[i]);
    json_t *path = json_pack("{sf so so}", "seconds", in_seconds(report->path_ns), "ranks",
                             json_section(path_ranks_table(results)), "stretches",
                             json_section(path_stretches_table(results)));
    json_t *efficiency = json_pack(
        "{so so so so}", "threads", json_figure(report->thread_efficiency), "parallel",
        json_figure(report->parallel_efficiency), "load_balance", json_figure(report->load_balance),
        "communication", json_figure(report->communication_efficiency));
    json_t *all = json_pack(
        "{so so so so so so so so sf sf}", "path", json_text(results->trace->path), "ranks",
        json_section(ranks_table(results)), "kinds", json_section(kinds_table(results)), "waits",
        waits, "unclassified", json_section(unclassified_table(results)), "regions",
        json_section(regions_table(results)), "critical_path", path, "efficiency", efficiency,
        "between_polls_s", in_seconds(results->caveats->between_polls_ns), "startup_s",
        in_seconds(report->total.startup_ns));
    json_object_set_new(path, "activities", json_section(path_activities_table(results)));
    json_object_set_new(all, "causes", json_section(causes_table(results)));
    json_object_set_new(all, "estimated_s", json_real(in_seconds(report->causes.estimated_ns)));
    json_object_set_new(all, "unexplained_s", json_real(in_seconds(report->causes.unexplained_ns)));
    add_caveats_json(all, results->caveats, results->notes);
    return all;
}
