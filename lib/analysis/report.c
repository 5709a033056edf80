#include "analysis/critical_path.h"
#include "analysis/findings.h"
#include "workers/sums.h"

#include <math.h>

struct unclassified_sum {
    int64_t ns, count;
};

struct listed_rank {
    int64_t rank;
    struct rank_total total;
};

struct sums {
    const struct analysis *analysis;
    struct wait_report *report;
    struct findings findings;
    struct time_split *scopes;             /* without the scopes inside them */
    struct unclassified_sum *unclassified; /* by call site */
    struct sorted_list ranks;
    struct wait_totals totals;
    struct map path; /* from a path_key to its time */
};

struct path_key {
    uint32_t rank;
    struct stretch_key stretch;
};

static void add_split(struct time_split *sum, const struct time_split *part)
{
    sum->elapsed_ns += part->elapsed_ns;
    sum->mpi_ns += part->mpi_ns;
    sum->wait_ns += part->wait_ns;
    sum->listening_ns += part->listening_ns;
    sum->awaits_threads_ns += part->awaits_threads_ns;
    sum->startup_ns += part->startup_ns;
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++)
        sum->kind_ns[kind] += part->kind_ns[kind];
}

/* One thread, as its calls are added. */
struct thread_sum {
    struct selection run;
    bool listens;
    int64_t recorded_ns; /* in the run, without gaps */
};

static void add_call(struct sums *sums, struct rank_total *total, struct thread_sum *thread,
                     call_id id)
{
    const struct analysis *analysis = sums->analysis;
    const struct traced_call *call = call_at(analysis, id);
    int64_t ns = selected_ns(&thread->run, call->begin_ns, call->end_ns);
    count_wait(&sums->totals, analysis, call);
    if (call->scoped_site == GAP_SCOPED_SITE) {
        thread->recorded_ns -= ns;
        return;
    }
    const struct scoped_site *scoped_site = scoped_site_of(analysis, call);
    /* Waiting while some rank is still in MPI_Init is start-up too. */
    int64_t waits_until_ns = wait_end_ns(call), waits_from_ns = call->begin_ns;
    RAISE(waits_from_ns, analysis->all_started_ns);
    LOWER(waits_from_ns, waits_until_ns);
    int64_t startup_ns = selected_ns(&thread->run, call->begin_ns, waits_from_ns);
    int64_t wait_ns =
        thread->listens ? 0 : selected_ns(&thread->run, waits_from_ns, waits_until_ns);
    ns -= startup_ns;
    total->time.elapsed_ns -= startup_ns;
    total->time.startup_ns += startup_ns;
    sums->scopes[scoped_site->scope].elapsed_ns -=
        selected_ns(&analysis->options.selection, call->begin_ns, call->end_ns) - ns;
    int64_t unclassified_ns = call->partner_unknown && !thread->listens ? ns - wait_ns : 0;
    struct time_split *splits[] = {&total->time, &sums->scopes[scoped_site->scope]};
    for (size_t i = 0; i < COUNT_OF(splits); i++) {
        splits[i]->mpi_ns += ns;
        splits[i]->wait_ns += wait_ns;
        splits[i]->listening_ns += thread->listens ? ns : 0;
        splits[i]->kind_ns[call->wait_kind] += wait_ns;
        splits[i]->kind_ns[WAIT_UNCLASSIFIED] += unclassified_ns;
    }
    if (wait_ns)
        findings_add(&sums->findings, id, wait_ns);
    if (unclassified_ns) {
        sums->unclassified[scoped_site->call_site].ns += unclassified_ns;
        sums->unclassified[scoped_site->call_site].count++;
    }
}

/* Returns its recorded time. */
static int64_t add_thread(struct sums *sums, struct rank_total *total, uint32_t index)
{
    const struct analysis *analysis = sums->analysis;
    const struct trace_thread *thread = &analysis->trace->threads.items[index];
    struct thread_sum sum = {selected_run(analysis, total->rank), analysis->threads[index].listens,
                             0};
    sum.recorded_ns = selected_ns(&sum.run, thread->begin_ns, thread->end_ns);
    if (!thread->number)
        total->time.startup_ns +=
            selected_ns(&analysis->options.selection, thread->begin_ns, sum.run.from_ns);
    total->listeners += sum.listens;
    total->time.awaits_threads_ns += analysis->threads[index].awaits_threads_ns;
    for (call_id call = first_call(index); call < end_call(analysis, index); call++) {
        show_pass(analysis, "adding up", call);
        add_call(sums, total, &sum, call);
    }
    return sum.recorded_ns;
}

struct thread_edge {
    int64_t ns;
    int change;
};

static int edges_by_time(const void *left, const void *right)
{
    const struct thread_edge *a = left, *b = right;
    return ORDER(a->ns, b->ns) ?: ORDER(b->change, a->change);
}

/* A thread counts from its first call to its end, and the rank's first thread throughout. So a
 * program that starts a new thread for each step has two, and not as many as it has steps. */
static uint32_t concurrent_threads(const struct analysis *analysis, const struct trace_rank *rank)
{
    ARRAY(struct thread_edge) edges = {0};
    for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
        if (!thread_counts(analysis, i))
            continue;
        const struct trace_thread *thread = &analysis->trace->threads.items[i];
        *ARRAY_PUSH(&edges) = (struct thread_edge){
            thread->number ? call_at(analysis, first_call(i))->begin_ns : INT64_MIN, 1};
        *ARRAY_PUSH(&edges) = (struct thread_edge){thread->number ? thread->end_ns : INT64_MAX, -1};
    }
    ARRAY_SORT(&edges, edges_by_time);
    int count = 0, most = 0;
    ARRAY_EACH (edge, &edges) {
        count += edge->change;
        RAISE(most, count);
    }
    ARRAY_FREE(&edges);
    return most;
}

static void add_rank(struct sums *sums, uint32_t number)
{
    const struct analysis *analysis = sums->analysis;
    const struct trace_rank *rank = &analysis->trace->ranks.items[number];
    struct rank_total total = {.rank = number, .threads = concurrent_threads(analysis, rank)};
    if (!total.threads)
        return;
    int64_t longest_ns = 0;
    for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
        int64_t ns = thread_counts(analysis, i) ? add_thread(sums, &total, i) : 0;
        RAISE(longest_ns, ns);
    }
    if (total.threads > 1)
        LOWER(longest_ns, most_ns_per_thread(analysis));
    total.time.elapsed_ns += total.threads * longest_ns;
    RAISE(total.time.elapsed_ns, total.time.mpi_ns);
    *(struct listed_rank *)sorted_push(&sums->ranks) = (struct listed_rank){number, total};
    findings_end_rank(&sums->findings);
}

static void add_ranks(struct sums *sums)
{
    const struct analysis *analysis = sums->analysis;
    for (uint32_t rank = analysis->own_ranks.first; rank < analysis->own_ranks.end; rank++)
        if (selects_rank(&analysis->options.selection, rank))
            add_rank(sums, rank);
    EACH_OWN_THREAD (thread, analysis)
        if (!selects_rank(&analysis->options.selection,
                          analysis->trace->threads.items[thread].rank))
            for (call_id id = first_call(thread); id < end_call(analysis, thread); id++)
                count_wait(&sums->totals, analysis, call_at(analysis, id));
    GATHERED_EACH (struct listed_rank, listed, &sums->ranks, NULL) {
        *ARRAY_PUSH(&sums->report->ranks) = listed->total;
        add_split(&sums->report->total, &listed->total.time);
    }
    sorted_free(&sums->ranks);
    findings_gather(&sums->findings);
}

static int regions_by_wait(const void *left, const void *right)
{
    const struct region_total *a = left, *b = right;
    return ORDER(b->time.wait_ns, a->time.wait_ns) ?: ORDER(b->time.elapsed_ns, a->time.elapsed_ns) ?: ORDER(a->region, b->region);
}

static void add_regions(const struct sums *sums)
{
    const struct analysis *analysis = sums->analysis;
    size_t count = analysis->trace->regions.count;
    struct time_split *regions = allocate(count, sizeof *regions);
    for (size_t i = analysis->scopes.count - 1; i != OUTERMOST_SCOPE; i--) {
        const struct region_scope *scope = &analysis->scopes.items[i];
        add_split(&sums->scopes[scope->parent], &sums->scopes[i]);
        add_split(&regions[scope->region], &sums->scopes[i]);
        regions[scope->region].elapsed_ns += scope->elapsed_ns;
    }
    sum_everywhere(regions, count, sizeof *regions, NULL);
    for (size_t region = 0; region < count; region++)
        if (regions[region].elapsed_ns > 0)
            *ARRAY_PUSH(&sums->report->regions) = (struct region_total){region, regions[region]};
    ARRAY_SORT(&sums->report->regions, regions_by_wait);
    free(regions);
}

static int unclassified_by_time(const void *left, const void *right)
{
    const struct unclassified_site *a = left, *b = right;
    return ORDER(b->ns, a->ns);
}

static void add_unclassified(const struct sums *sums)
{
    size_t count = sums->analysis->call_sites.count;
    struct unclassified_site *groups = allocate(count, sizeof *groups);
    int64_t *chief_ns = allocate(count, sizeof *chief_ns);
    sum_everywhere(sums->unclassified, count, sizeof *sums->unclassified, NULL);
    for (size_t i = 0; i < count; i++) {
        const struct unclassified_sum *path = &sums->unclassified[i];
        uint32_t first = sums->findings.groups[i];
        if (!path->ns)
            continue;
        if (path->ns > chief_ns[first]) {
            chief_ns[first] = path->ns;
            groups[first].at = sums->analysis->call_sites.items[i];
        }
        groups[first].ns += path->ns;
        groups[first].count += path->count;
        *ARRAY_PUSH(&groups[first].paths) =
            (struct path_share){sums->analysis->call_sites.items[i].site, path->ns};
    }
    for (size_t i = 0; i < count; i++)
        if (groups[i].ns)
            *ARRAY_PUSH(&sums->report->unclassified) = groups[i];
    ARRAY_SORT(&sums->report->unclassified, unclassified_by_time);
    free(chief_ns);
    free(groups);
}

static int stretches_by_time(const void *left, const void *right)
{
    const struct path_stretch *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: ORDER(a->rank, b->rank);
}

static void add_stretches(struct sums *sums)
{
    struct stretch_sum {
        int64_t ns, chief_ns;
        struct path_key chief;
    };
    struct map groups = MAP_OF(struct path_key, struct stretch_sum);
    for (size_t i = 0; i < sums->path.count; i++) {
        const struct path_key *key = map_key(&sums->path, i);
        int64_t ns = *(int64_t *)map_value(&sums->path, i);
        struct path_key group = {key->rank, grouped_stretch(&sums->findings, key->stretch)};
        struct stretch_sum *sum = map_at(&groups, &group, NULL);
        sum->ns += ns;
        if (ns > sum->chief_ns)
            *sum = (struct stretch_sum){sum->ns, ns, *key};
    }
    for (size_t i = 0; i < groups.count; i++) {
        const struct stretch_sum *sum = map_value(&groups, i);
        struct stretch stretch = stretch_of(sums->analysis, sum->chief.stretch);
        stretch.paths_share = sum->ns ? (double)sum->chief_ns / (double)sum->ns : 1;
        *ARRAY_PUSH(&sums->report->path_stretches) =
            (struct path_stretch){sum->chief.rank, stretch, sum->ns};
    }
    map_free(&groups);
}

static void walk_legs(const struct analysis *analysis, struct activities *activities,
                      struct sorted_list *pieces)
{
    struct sorted_list legs = find_critical_path(analysis);
    activities->skips_gaps = true;
    struct sorted_reader *reader = sorted_open(&legs, "adding up the critical path");
    EACH_OWN_THREAD (thread, analysis) {
        activities_clear(activities);
        for (const struct path_leg *leg;
             (leg = sorted_first(reader)) && thread_of(leg->address) == thread;
             sorted_advance(reader))
            activities_add(activities, thread, leg->begin_ns, -leg->minus_end_ns);
        activities_file(activities, pieces, thread, 0);
    }
    sorted_close(reader);
    sorted_free(&legs);
}

static void add_path_activities(struct sums *sums)
{
    const struct analysis *analysis = sums->analysis;
    struct activities *activities = activities_new(analysis);
    struct sorted_list pieces = ACTIVITY_PIECES;
    struct activity_rows rows = rows_start(analysis);
    walk_legs(analysis, activities, &pieces);
    struct gathering *gathering = gathering_begin(&pieces, NULL);
    for (const struct activity_piece *piece; (piece = gathering_first(gathering));) {
        uint32_t rank = analysis->trace->threads.items[piece->file].rank;
        activities_fetch(activities, gathering, piece->file, 0);
        rows_add_activities(&rows, rank, activities);
        const struct map *places = &activities->places.map;
        for (size_t i = 0; i < places->count; i++) {
            struct path_key key = {rank, ((struct place *)map_key(places, i))->stretch};
            *(int64_t *)map_at(&sums->path, &key, NULL) +=
                ((struct place_time *)map_value(places, i))->ns;
        }
    }
    gathering_end(gathering);
    sums->report->path_activities = rows_finish(&rows, NULL);
    sorted_free(&pieces);
    activities_free(activities);
}

static void add_path(struct sums *sums)
{
    struct wait_report *report = sums->report;
    size_t rank_count = sums->analysis->trace->ranks.count;
    int64_t *rank_ns = allocate(rank_count, sizeof *rank_ns);
    add_path_activities(sums);
    add_stretches(sums);
    ARRAY_EACH (stretch, &report->path_stretches) {
        rank_ns[stretch->rank] += stretch->ns;
        report->path_ns += stretch->ns;
    }
    for (size_t rank = 0; rank < rank_count; rank++)
        if (rank_ns[rank])
            *ARRAY_PUSH(&report->path_ranks.list) = (struct rank_time){rank, rank_ns[rank]};
    sort_rank_times(&report->path_ranks);
    ARRAY_SORT(&report->path_stretches, stretches_by_time);
    free(rank_ns);
}

/* The useful time of a rank's average core, given that of its threads that call MPI. */
static double useful_with_workers(const struct rank_usage *usage, double useful, double elapsed)
{
    double busy = usage_worker_busy_share(usage);
    if (!usage->workers || !isfinite(busy))
        return useful;
    uint64_t cores = usage->mpi_threads + usage->workers;
    LOWER(cores, core_count(&usage->cores) ?: cores);
    double sum = useful * (double)usage->mpi_threads + elapsed * busy * (double)usage->workers;
    return fmin(useful, sum / (double)cores);
}

/* POP calls the time outside MPI useful. A rank with threads counts as the average of those that
 * work. */
static void add_efficiencies(struct wait_report *report, const struct trace *trace)
{
    double sum = 0, with_workers = 0, most = 0, runtime = 0;
    ARRAY_EACH (rank, &report->ranks) {
        const struct time_split *time = &rank->time;
        uint32_t workers = rank->threads > rank->listeners ? rank->threads - rank->listeners : 1;
        double elapsed = (double)time->elapsed_ns / rank->threads;
        double useful =
            elapsed -
            (double)(time->mpi_ns - time->listening_ns + time->awaits_threads_ns) / workers;
        RAISE(useful, 0);
        sum += useful;
        with_workers += useful_with_workers(&trace->ranks.items[rank->rank].usage, useful, elapsed);
        RAISE(most, useful);
        RAISE(runtime, elapsed);
    }
    report->load_balance = most > 0 ? sum / (double)report->ranks.count / most : NAN;
    report->communication_efficiency = most > 0 ? most / runtime : NAN;
    report->thread_efficiency = most > 0 ? with_workers / sum : NAN;
    report->parallel_efficiency =
        report->load_balance * report->communication_efficiency * report->thread_efficiency;
}

struct wait_report *wait_report_make(const struct analysis *analysis)
{
    return wait_report_make_visiting(analysis, NULL, NULL);
}

struct wait_report *wait_report_make_visiting(const struct analysis *analysis, cause_visitor *visit,
                                              void *context)
{
    struct wait_report *report = allocate(1, sizeof *report);
    struct sums sums = {analysis,
                        report,
                        findings_start(analysis),
                        allocate(analysis->scopes.count, sizeof *sums.scopes),
                        allocate(analysis->call_sites.count, sizeof *sums.unclassified),
                        SORTED_LIST_OF(struct listed_rank, 1),
                        .path = MAP_OF(struct path_key, int64_t)};
    add_ranks(&sums);
    if (!analysis->options.with_events)
        add_regions(&sums);
    add_unclassified(&sums);
    add_path(&sums);
    struct comparisons comparisons = compare_threads(analysis, sums.totals);
    find_causes(&sums.findings, &comparisons, &report->causes, visit, context);
    find_peers(analysis, &report->causes.list);
    findings_finish(&sums.findings, &comparisons, report);
    comparisons_free(&comparisons);
    add_efficiencies(report, analysis->trace);
    free(sums.scopes);
    free(sums.unclassified);
    map_free(&sums.path);
    return report;
}

void wait_report_free(struct wait_report *report)
{
    if (!report)
        return;
    ARRAY_EACH (finding, &report->findings) {
        ARRAY_FREE(&finding->ranks.list);
        ARRAY_FREE(&finding->cause_ranks.list);
        ARRAY_FREE(&finding->chain);
        ARRAY_FREE(&finding->paths);
        ARRAY_FREE(&finding->cause_paths);
    }
    ARRAY_EACH (site, &report->unclassified)
        ARRAY_FREE(&site->paths);
    cause_list_free(&report->causes.list);
    cause_list_free(&report->path_activities);
    ARRAY_FREE(&report->findings);
    ARRAY_FREE(&report->ranks);
    ARRAY_FREE(&report->regions);
    ARRAY_FREE(&report->unclassified);
    ARRAY_FREE(&report->path_ranks.list);
    ARRAY_FREE(&report->path_stretches);
    free(report);
}
