#include "tools/view/run.h"

#include "tools/trace/labels.h"

enum { LISTED_FINDINGS = 5, LISTED_PATH_STRETCHES = 3 };

struct thread_row {
    int64_t rank, number, host, begin, end, traced, included, dropped, dropped_until;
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
    {0},
};

struct frame_row {
    int64_t label, outer, own, cut;
};

static const struct packed_column frame_columns[] = {
    {"label", offsetof(struct frame_row, label)},
    {"outer", offsetof(struct frame_row, outer)},
    {"own", offsetof(struct frame_row, own)},
    {"cut", offsetof(struct frame_row, cut)},
    {0},
};

struct rank_row {
    int64_t rank;
    struct time_split time;
};

static const struct packed_column rank_columns[] = {
    {"rank", offsetof(struct rank_row, rank)},
    {"elapsed", offsetof(struct rank_row, time.elapsed_ns)},
    {"mpi", offsetof(struct rank_row, time.mpi_ns)},
    {"wait", offsetof(struct rank_row, time.wait_ns)},
    {"listening", offsetof(struct rank_row, time.listening_ns)},
    {"unclassified", offsetof(struct rank_row, time.kind_ns[WAIT_UNCLASSIFIED])},
    {0},
};

static json_t *pack_threads(const struct contents *contents, json_t *hosts)
{
    struct names host_names = {0};
    ARRAY(struct thread_row) rows = {0};
    ARRAY_EACH (thread, &contents->trace->threads)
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
        };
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
        *ARRAY_PUSH(&rows) = (struct rank_row){rank->rank, rank->time};
    json_t *table = PACK_ARRAY(&rows, rank_columns);
    ARRAY_FREE(&rows);
    return table;
}

static void set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static json_t *call_json(struct contents *contents, const struct call_view *call)
{
    json_t *object = json_object();
    set_integer(object, "thread", call->thread);
    set_integer(object, "site", contents_site_number(contents, call->at));
    set_integer(object, "begin", call->begin_ns);
    set_integer(object, "end", call->end_ns);
    return object;
}

static json_t *stretch_json(const struct trace *trace, uint32_t rank, const struct stretch *stretch,
                            double share)
{
    SCOPED char *label = stretch_label(trace, stretch);
    return json_pack("{sI so so}", "rank", (json_int_t)rank, "label", json_text(label), "share",
                     json_figure(share));
}

static json_t *findings_json(struct contents *contents, const struct wait_report *report)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < report->findings.count && i < LISTED_FINDINGS; i++) {
        const struct finding *finding = &report->findings.items[i];
        json_t *object = json_object();
        set_integer(object, "kind", finding->kind);
        set_integer(object, "ns", finding->ns);
        set_integer(object, "count", (int64_t)finding->count);
        set_integer(object, "rankCount", (int64_t)finding->ranks.list.count);
        json_object_set_new(object, "call", call_json(contents, &finding->longest.call));
        json_object_set_new(object, "cause", call_json(contents, &finding->longest.cause));
        json_object_set_new(object, "origin",
                            stretch_json(contents->trace, finding->origin_rank,
                                         &finding->origin.stretch, finding->origin_share));
        json_array_append_new(findings, object);
    }
    return findings;
}

static json_t *path_json(const struct contents *contents, const struct wait_report *report)
{
    json_t *path = json_array();
    ARRAY_EACH (part, &report->path_stretches)
        if (json_array_size(path) < LISTED_PATH_STRETCHES && report->path_ns &&
            selects_rank(contents->selection, part->rank))
            json_array_append_new(path, stretch_json(contents->trace, part->rank, &part->stretch,
                                                     (double)part->ns / report->path_ns));
    return path;
}

static void add_report(json_t *run, struct contents *contents, const struct wait_report *report)
{
    json_t *time = json_object();
    set_integer(time, "elapsed", report->total.elapsed_ns);
    set_integer(time, "mpi", report->total.mpi_ns);
    set_integer(time, "wait", report->total.wait_ns);
    set_integer(time, "listening", report->total.listening_ns);
    set_integer(time, "unclassified", report->total.kind_ns[WAIT_UNCLASSIFIED]);
    json_object_set_new(run, "time", time);
    json_object_set_new(run, "findings", findings_json(contents, report));
    set_integer(run, "findingCount", (int64_t)report->findings.count);
    json_object_set_new(run, "pathStretches", path_json(contents, report));
}

/* The tree of all paths, whose frames' labels are added to `labels`. */
static json_t *pack_frames(const struct call_groups *groups, json_t *labels)
{
    ARRAY(struct frame_row) rows = {0};
    for (uint32_t site = 0; groups->has_paths && site < groups->sites.count; site++) {
        const struct grouped_site *frame = &groups->sites.items[site];
        int64_t label = (int64_t)json_array_size(labels);
        if (frame->same_frame < rows.count) {
            label = rows.items[frame->same_frame].label;
        } else {
            SCOPED char *text = frame_label(&groups->frames[site]);
            json_array_append_new(labels, json_text(text));
        }
        *ARRAY_PUSH(&rows) =
            (struct frame_row){label, frame->outer == NO_CALLER ? -1 : (int64_t)frame->outer,
                               frame->caller == site, frame->is_cut};
    }
    json_t *table = PACK_ARRAY(&rows, frame_columns);
    ARRAY_FREE(&rows);
    return table;
}

static json_t *sites_json(const struct contents *contents, struct sources *sources)
{
    json_t *sites = json_array();
    for (size_t number = 0; number < contents->sites.count; number++) {
        const struct call_site *at = map_key(&contents->sites, number);
        const struct site_total *total = map_value(&contents->sites, number);
        const struct trace_region *region = &contents->trace->regions.items[at->region];
        const struct frame *frame = leading_frame(contents->trace->groups, at->site);
        json_t *site = json_site(frame);
        SCOPED char *library = library_label(contents->trace->groups, at->site);
        json_object_set_new(site, "library", json_text(library ?: ""));
        set_integer(site, "innermostLine", contents->trace->sites.items[at->site].line);
        json_object_set_new(site, "name", json_text(region->name));
        set_integer(site, "kind", region->kind);
        set_integer(site, "source",
                    sources && frame->line && *frame->file ? (int64_t)sources_want(sources, frame)
                                                           : -1);
        set_integer(site, "calls", total->calls);
        set_integer(site, "ns", total->ns);
        set_integer(site, "waitNs", total->wait_ns);
        set_integer(site, "bytes", total->bytes);
        json_array_append_new(sites, site);
    }
    return sites;
}

json_t *run_json(struct contents *contents, const struct wait_report *report,
                 struct sources *sources)
{
    json_t *hosts = json_array(), *communicators = json_array(), *wait_kinds = json_array();
    ARRAY_EACH (communicator, &contents->trace->communicators)
        json_array_append_new(communicators, json_text(communicator->name));
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++)
        json_array_append_new(wait_kinds, json_text(wait_names[kind].label));
    json_t *tables =
        json_pack("{so so}", "threads", pack_threads(contents, hosts), "ranks", pack_ranks(report));
    contents_pack(contents, tables);
    json_t *frame_labels = json_array();
    json_object_set_new(tables, "frames", pack_frames(contents->trace->groups, frame_labels));
    json_t *run = json_pack("{so so so so}", "hosts", hosts, "communicators", communicators,
                            "waitKinds", wait_kinds, "tables", tables);
    json_object_set_new(run, "frameLabels", frame_labels);
    set_integer(run, "begin", contents->begin_ns);
    set_integer(run, "end", contents->end_ns);
    set_integer(run, "unclassifiedKind", WAIT_UNCLASSIFIED);
    set_integer(run, "messageCount", (int64_t)contents->message_count);
    set_integer(run, "sliceNs", contents->spans.slice_ns);
    set_integer(run, "matrixBlock", contents->matrix_block);
    /* Findings may name sites that nothing else does. */
    add_report(run, contents, report);
    json_object_set_new(run, "sites", sites_json(contents, sources));
    return run;
}
