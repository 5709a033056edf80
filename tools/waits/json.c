/* The report as JSON. The lists that grow with the ranks are printed a row at a time. */
#include "tools/trace/caveats.h"
#include "tools/waits/waits.h"

/* Leaves the object open for more members, and releases it. */
static void open_object(json_t *members)
{
    putchar('{');
    json_dumpf(members, stdout, JSON_STYLE | JSON_EMBED);
    json_decref(members);
}

static void print_list(const char *key, struct table table)
{
    printf(",\n\"%s\": ", key);
    print_long_section_json(table);
}

static void add_rank_time(struct table *table, const void *times, size_t row)
{
    const struct rank_time *time = &((const struct rank_times *)times)->list.items[row];
    table_integer(table, time->rank);
    table_real(table, in_seconds(time->ns));
}

static struct table rank_times_table(const struct rank_times *times)
{
    static const struct column columns[] = {
        {.key = "rank", .kind = COLUMN_ID}, {.key = "seconds", .kind = COLUMN_SECONDS}, {0}};
    return (struct table){columns, .rows = {times->list.count, add_rank_time, times}};
}

struct traced_finding {
    const struct trace *trace;
    const struct finding *finding;
};

static void add_link(struct table *table, const void *subject, size_t row)
{
    const struct traced_finding *of = subject;
    const struct chain_link *link = &of->finding->chain.items[row];
    table_integer(table, link->rank);
    table_text(table, wait_names[link->kind].key);
    table_call(table, of->trace, link->at);
    table_call_path(table, of->trace, link->at);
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

static json_t *origin_json(const struct trace *trace, const struct finding *finding)
{
    static const struct column from[] = {
        CALL_COLUMNS("from_call", "from"), PATH_COLUMNS("from_"), {0}};
    static const struct column to[] = {CALL_COLUMNS("to_call", "to"), PATH_COLUMNS("to_"), {0}};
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
    return origin;
}

/* Takes over the row. */
static void print_finding(json_t *row, const struct trace *trace, const struct finding *finding)
{
    static const struct column link[] = {{.key = "rank", .kind = COLUMN_ID},
                                         {.key = "kind", .kind = COLUMN_TEXT},
                                         CALL_COLUMNS("call", "site"),
                                         PATH_COLUMNS(""),
                                         {0}};
    json_object_set_new(row, "origin", origin_json(trace, finding));
    open_object(row);
    print_list("ranks", rank_times_table(&finding->ranks));
    print_list("cause_ranks", rank_times_table(&finding->cause_ranks));
    print_list("chain", (struct table){link, .rows = {finding->chain.count, add_link,
                                                      &(struct traced_finding){trace, finding}}});
    putchar('}');
}

static json_t *totals_json(const struct results *results)
{
    const struct wait_report *report = results->report;
    json_t *efficiency = json_pack(
        "{so so so so}", "threads", json_figure(report->thread_efficiency), "parallel",
        json_figure(report->parallel_efficiency), "load_balance", json_figure(report->load_balance),
        "communication", json_figure(report->communication_efficiency));
    json_t *all = json_pack("{so so so so so sf sf sf sf}", "path", json_text(results->trace->path),
                            "efficiency", efficiency, "kinds", json_section(kinds_table(results)),
                            "unclassified", json_section(unclassified_table(results)), "regions",
                            json_section(regions_table(results)), "between_polls_s",
                            in_seconds(results->caveats->between_polls_ns), "startup_s",
                            in_seconds(report->total.startup_ns), "estimated_s",
                            in_seconds(report->causes.estimated_ns), "unexplained_s",
                            in_seconds(report->causes.unexplained_ns));
    add_caveats_json(all, results->caveats, results->notes);
    return all;
}

void print_report_json(const struct results *results)
{
    const struct wait_report *report = results->report;
    open_object(totals_json(results));
    print_list("causes", causes_table(results));
    print_list("ranks", ranks_table(results));
    printf(",\n\"waits\": [");
    json_t *waits = json_section(waits_table(results));
    for (size_t i = 0; i < report->findings.count; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        print_finding(json_incref(json_array_get(waits, i)), results->trace,
                      &report->findings.items[i]);
    }
    json_decref(waits);
    printf("],\n\"critical_path\": ");
    open_object(json_pack("{sf}", "seconds", in_seconds(report->path_ns)));
    print_list("ranks", path_ranks_table(results));
    print_list("activities", path_activities_table(results));
    print_list("stretches", path_stretches_table(results));
    puts("}}");
}
