#include "tools/view/run.h"

#include "report/json.h"
#include "tools/view/causes.h"

struct thread_row {
    int64_t rank, number, host, begin, end, traced, included, dropped, dropped_until;
    int64_t counted_from, counted_to, listens;
};

static const struct packed_column thread_columns[] = {
    {"rank", offsetof(struct thread_row, rank)},
    {"number", offsetof(struct thread_row, number)},
    {"host", offsetof(struct thread_row, host)},
    {"begin", offsetof(struct thread_row, begin)},
    {"end", offsetof(struct thread_row, end)},
    {"traced", offsetof(struct thread_row, traced)},
    {"included", offsetof(struct thread_row, included)},
    {"dropped", offsetof(struct thread_row, dropped)},
    {"droppedUntil", offsetof(struct thread_row, dropped_until)},
    {"countedFrom", offsetof(struct thread_row, counted_from)},
    {"countedTo", offsetof(struct thread_row, counted_to)},
    {"listens", offsetof(struct thread_row, listens)},
    {0},
};

struct rank_row {
    int64_t rank, threads;
};

static const struct packed_column rank_columns[] = {
    {"rank", offsetof(struct rank_row, rank)},
    {"threads", offsetof(struct rank_row, threads)},
    {0},
};

static json_t *pack_threads(const struct contents *contents, json_t *hosts)
{
    struct names host_names = {0};
    ARRAY(struct thread_row) rows = {0};
    ARRAY_EACH (thread, &contents->trace->threads) {
        struct thread_part part = analysis_thread_part(contents->analysis, rows.count);
        RAISE(part.from_ns, thread->begin_ns);
        LOWER(part.to_ns, thread->end_ns);
        RAISE(part.to_ns, part.from_ns);
        *ARRAY_PUSH(&rows) = (struct thread_row){
            .rank = thread->rank,
            .number = thread->number,
            .host = names_add_text(&host_names, contents->trace->ranks.items[thread->rank].host),
            .begin = thread->begin_ns,
            .end = thread->end_ns,
            .traced = thread_was_traced(thread),
            .included = selects_rank(contents->selection, thread->rank),
            .dropped = (int64_t)thread->dropped_calls,
            .dropped_until = thread->dropped_until_ns,
            .counted_from = part.from_ns,
            .counted_to = part.to_ns,
            .listens = part.listens,
        };
    }
    ARRAY_EACH (host, &host_names.list)
        json_array_append_new(hosts, json_text(host->bytes));
    json_t *table = PACK_ARRAY(&rows, thread_columns);
    ARRAY_FREE(&rows);
    names_free(&host_names);
    return table;
}

static json_t *pack_ranks(const struct wait_report *report)
{
    ARRAY(struct rank_row) rows = {0};
    ARRAY_EACH (rank, &report->ranks)
        *ARRAY_PUSH(&rows) = (struct rank_row){rank->rank, rank->threads};
    json_t *table = PACK_ARRAY(&rows, rank_columns);
    ARRAY_FREE(&rows);
    return table;
}

static void set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

json_t *run_json(struct contents *contents, const struct wait_report *report, json_t *steps,
                 struct sources *sources)
{
    json_t *hosts = json_array(), *communicators = json_array(), *wait_kinds = json_array();
    ARRAY_EACH (communicator, &contents->trace->communicators)
        json_array_append_new(communicators, json_text(communicator->name));
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++)
        json_array_append_new(wait_kinds, json_text(wait_names[kind].label));
    json_t *tables =
        json_pack("{so so}", "threads", pack_threads(contents, hosts), "ranks", pack_ranks(report));
    json_t *run = json_pack("{so so so so}", "hosts", hosts, "communicators", communicators,
                            "waitKinds", wait_kinds, "tables", tables);
    json_object_set_new(run, "causes", causes_json(&contents->catalog, &report->causes));
    json_object_set_new(run, "steps", steps);
    json_object_set_new(run, "whyNoSamples", json_text(contents->trace->why_no_samples ?: ""));
    contents_pack(contents, tables);
    catalog_pack(&contents->catalog, run, tables, sources);
    set_integer(run, "begin", contents->begin_ns);
    set_integer(run, "end", contents->end_ns);
    set_integer(run, "unclassifiedKind", WAIT_UNCLASSIFIED);
    set_integer(run, "messageCount", (int64_t)contents->arrows.sent);
    set_integer(run, "sliceNs", contents->spans.slice_ns);
    set_integer(run, "matrixBlock", contents->arrows.matrix_block);
    return run;
}
