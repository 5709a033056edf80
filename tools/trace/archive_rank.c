#include "tools/trace/archive_rank.h"

#include "base/map.h"
#include "trace/events.h"

#include <math.h>
#include <sys/param.h>

struct archive_row_key {
    uint32_t kind, function, site, region, bin;
};

struct archive_file_key {
    const char *name;
    uint32_t operation, bin;
};

/* A selected call whose receive or file transfer is not complete yet. */
struct pending_call {
    struct archive_row_key row;
    struct archive_file_key file;
    int64_t begin_ns, ns;
};

struct rank_profiler {
    const struct trace *trace;
    const uint32_t *name_numbers;
    const struct selection *selection;
    struct profile_rank *rank;
    struct map rows, peers, files;
    struct map pending;           /* by context and request */
    struct map busy_ns;           /* by a file's name: until when its time is counted */
    ARRAY(uint32_t) regions;      /* the named ones that are open */
    ARRAY(struct record) records; /* of the present call */
    uint32_t open_calls;
    int64_t gaps_ns, first_ns, last_ns; /* of the thread; the last two of its selected calls */
};

static struct profile_row *row_at(struct rank_profiler *profiler, struct archive_row_key key)
{
    struct profile_row *row = map_at(&profiler->rows, &key, NULL);
    row->kind = key.kind;
    row->function = key.function;
    row->site = key.site;
    row->region = key.region;
    row->bin = key.bin;
    return row;
}

static bool begins_within(const struct selection *selection, const struct span *span)
{
    return span->begin_ns >= selection->from_ns && span->begin_ns < selection->to_ns;
}

/* Returns the selected time. */
static int64_t add_visit(struct rank_profiler *profiler, struct archive_row_key key,
                         const struct span *span, uint64_t bytes)
{
    int64_t whole_ns = span->end_ns - span->begin_ns;
    int64_t ns = selected_ns(profiler->selection, span->begin_ns, span->end_ns);
    bool counts = begins_within(profiler->selection, span);
    if (!ns && !counts)
        return 0;
    ns = ns == whole_ns ? span->calls_ns
                        : (int64_t)((double)span->calls_ns * (double)ns / (double)whole_ns);
    struct profile_row *row = row_at(profiler, key);
    row->ns += ns;
    if (counts && !(span->unfinished && profiler->trace->is_ours)) {
        row->calls += span->calls;
        row->bytes += bytes;
        extremes_add(&row->extremes, span->calls > 1 ? UNKNOWN_EXTREMES : extremes_of(whole_ns));
    }
    return ns;
}

static void add_file_time(struct rank_profiler *profiler, struct archive_file_key key,
                          int64_t begin_ns, int64_t end_ns)
{
    int64_t *busy_ns = map_at(&profiler->busy_ns, &key.name, NULL);
    struct profile_file_row *row = map_at(&profiler->files, &key, NULL);
    row->ns += selected_ns(profiler->selection, MAX(begin_ns, *busy_ns), end_ns);
    RAISE(*busy_ns, end_ns);
}

static struct archive_file_key add_file_operation(struct rank_profiler *profiler,
                                                  const struct span *call, const char *function)
{
    enum file_operation operation = strstr(function, "read")    ? FILE_READ
                                    : strstr(function, "write") ? FILE_WRITE
                                                                : FILE_OTHER;
    struct archive_file_key key = {call->file, operation,
                                   operation == FILE_OTHER ? PROFILE_NO_SIZE
                                                           : profile_bin(call->bytes)};
    struct profile_file_row *row = map_at(&profiler->files, &key, NULL);
    *row = (struct profile_file_row){
        key.name, key.operation, key.bin, row->count + 1, row->bytes + call->bytes, row->ns};
    add_file_time(profiler, key, call->begin_ns, call->end_ns);
    return key;
}

/* The context of a receive is not known when it is posted. */
static struct pending_call *pending_call_of(struct rank_profiler *profiler,
                                            const struct record *record, bool adds)
{
    bool is_file = record->type == RECORD_FILE_POSTED || record->type == RECORD_FILE_DONE;
    uint64_t key[] = {is_file ? record->context : TRACE_NONE, record->request};
    return adds ? map_at(&profiler->pending, key, NULL) : map_find(&profiler->pending, key);
}

static void complete(struct rank_profiler *profiler, const struct record *record, int64_t end_ns)
{
    struct pending_call *posted = pending_call_of(profiler, record, false);
    if (!posted)
        return;
    if (record->type == RECORD_FILE_DONE) {
        add_file_time(profiler, posted->file, posted->begin_ns, end_ns);
    } else if (record->type == RECORD_RECEIVE_DONE) {
        /* An MPI_Irecv moves to the row of its size. MPI_Start, which has no time here, stays. */
        struct profile_row *row = row_at(profiler, posted->row);
        if (posted->ns >= 0) {
            row->calls--;
            row->ns -= posted->ns;
            posted->row.bin = profile_bin(record->bytes);
            row = row_at(profiler, posted->row);
            row->calls++;
            row->ns += posted->ns;
        }
        row->bytes += record->bytes;
    }
    uint64_t key[2];
    memcpy(key, map_key(&profiler->pending, map_number(&profiler->pending, posted)), sizeof key);
    map_remove(&profiler->pending, key);
}

static bool is_send(const struct record *record)
{
    return record->type == RECORD_SEND || record->type == RECORD_SEND_POSTED;
}

/* A call's own bytes leave out what a Sendrecv received, and what a Wait completed. */
static bool size_of_call(const struct rank_profiler *profiler, const struct span *call,
                         const struct trace_region *function, uint64_t *bytes)
{
    bool sends = false, has_message = false;
    *bytes = function->traits & TRAIT_PROBES || !profiler->trace->is_ours ? 0 : call->bytes;
    ARRAY_EACH (record, &profiler->records) {
        if (*bytes && ((record->type == RECORD_RECEIVE && sends) ||
                       (record->type == RECORD_RECEIVE_DONE && function->kind == CLASS_COMPLETION)))
            *bytes -= record->bytes;
        sends |= is_send(record);
        has_message |= is_send(record) || record->type == RECORD_RECEIVE;
    }
    return profiler->trace->is_ours && (*bytes || has_message) &&
           !(function->traits & TRAIT_ANY_MODE);
}

static void add_message(struct rank_profiler *profiler, const struct record *send)
{
    struct profile_peer *peer = map_at(&profiler->peers, &send->peer, NULL);
    *peer = (struct profile_peer){send->peer, peer->messages + 1, peer->bytes + send->bytes};
    profiler->rank->paired_messages++;
}

static void add_call(struct rank_profiler *profiler, const struct span *call)
{
    const struct trace_region *function = &profiler->trace->regions.items[call->region];
    struct profile_rank *rank = profiler->rank;
    uint64_t bytes;
    bool has_size = size_of_call(profiler, call, function, &bytes);
    struct pending_call self = {
        .row = {ROW_CALL, profiler->name_numbers[call->region], call->site,
                profiler->regions.count ? profiler->regions.items[profiler->regions.count - 1] : 0,
                has_size ? profile_bin(bytes) : PROFILE_NO_SIZE},
        .begin_ns = call->begin_ns};
    self.ns = add_visit(profiler, self.row, call, bytes);
    rank->mpi_ns += --profiler->open_calls ? 0 : self.ns;
    self.ns = function->traits & TRAIT_ANY_MODE ? -1 : self.ns;
    bool counts = begins_within(profiler->selection, call);
    if (counts) {
        rank->traced_calls += call->calls;
        rank->unfinished_calls += call->unfinished;
        rank->outside_messages += function->kind == CLASS_COLLECTIVE ? 0 : call->unpaired;
        rank->ambiguous_messages += call->ambiguous;
        LOWER(profiler->first_ns, call->begin_ns);
        RAISE(profiler->last_ns, call->end_ns);
    }
    if (counts && call->file && function->kind == CLASS_FILE && !strstr(function->name, "_end"))
        self.file = add_file_operation(profiler, call, function->name);
    ARRAY_EACH (record, &profiler->records) {
        enum record_type type = record->type;
        if (type == RECORD_RECEIVE_DONE || type == RECORD_FILE_DONE || type == RECORD_CANCELLED)
            complete(profiler, record, call->end_ns);
        else if (counts && is_send(record))
            add_message(profiler, record);
        else if (counts && (type == RECORD_FILE_POSTED
                                ? self.file.name != NULL
                                : type == RECORD_RECEIVE_POSTED && profiler->trace->is_ours &&
                                      !(function->traits & TRAIT_PROBES)))
            *pending_call_of(profiler, record, true) = self;
    }
    profiler->records.count = 0;
}

static void on_enter(void *context, const struct span *span)
{
    struct rank_profiler *profiler = context;
    if (region_is_mpi(&profiler->trace->regions.items[span->region]))
        profiler->open_calls++;
    else
        *ARRAY_PUSH(&profiler->regions) = profiler->name_numbers[span->region] + 1;
}

static void on_record(void *context, const struct record *record)
{
    struct rank_profiler *profiler = context;
    if (profiler->open_calls)
        *ARRAY_PUSH(&profiler->records) = *record;
}

static bool on_leave(void *context, const struct span *span)
{
    struct rank_profiler *profiler = context;
    if (span->region == TRACE_NONE) {
        profiler->gaps_ns += selected_ns(profiler->selection, span->begin_ns, span->end_ns);
        return true;
    }
    const struct trace_region *region = &profiler->trace->regions.items[span->region];
    if (region_is_mpi(region))
        add_call(profiler, span);
    else
        add_visit(
            profiler,
            (struct archive_row_key){.kind = region->kind == CLASS_MARKER ? ROW_MARKER : ROW_REGION,
                                     .site = span->site,
                                     .region = profiler->regions.items[--profiler->regions.count]},
            span, 0);
    return true;
}

/* Threads that call MPI one after another count as one. */
static bool add_threads(struct rank_profiler *profiler, struct trace *trace,
                        const struct trace_rank *traced, struct error *error)
{
    struct profile_rank *rank = profiler->rank;
    struct event_visitor visitor = {
        .enter = on_enter, .leave = on_leave, .record = on_record, .context = profiler};
    double others_ns = 0;
    for (uint32_t i = traced->first_thread; i < traced->first_thread + traced->thread_count; i++) {
        profiler->gaps_ns = 0;
        profiler->first_ns = INT64_MAX;
        profiler->last_ns = INT64_MIN;
        if (!read_events(trace, i, &visitor, error))
            return false;
        const struct trace_thread *thread = &trace->threads.items[i];
        int64_t ns = selected_ns(profiler->selection, thread->begin_ns, thread->end_ns);
        RAISE(rank->elapsed_ns, (uint64_t)MAX(ns - profiler->gaps_ns, 0));
        if (thread->number && profiler->first_ns <= profiler->last_ns)
            others_ns +=
                1 + (double)selected_ns(profiler->selection, profiler->first_ns, profiler->last_ns);
    }
    rank->concurrent_threads = 1 + (uint32_t)MIN(ceil(others_ns / (double)(rank->elapsed_ns + 1)),
                                                 MAX(rank->threads, 1) - 1);
    return true;
}

bool profile_archive_rank(struct trace *trace, uint32_t number, const uint32_t *name_numbers,
                          const struct selection *selection, struct profile_rank *rank,
                          struct error *error)
{
    const struct trace_rank *traced = &trace->ranks.items[number];
    *rank = (struct profile_rank){
        .rank = number, .threads = traced->thread_count, .host = traced->host};
    struct rank_profiler profiler = {trace,
                                     name_numbers,
                                     selection,
                                     rank,
                                     .rows = MAP_OF(struct archive_row_key, struct profile_row),
                                     .peers = MAP_OF(uint32_t, struct profile_peer),
                                     .files =
                                         MAP_OF(struct archive_file_key, struct profile_file_row),
                                     .pending = MAP_OF(uint64_t[2], struct pending_call),
                                     .busy_ns = MAP_OF(const char *, int64_t)};
    bool read = add_threads(&profiler, trace, traced, error);
    for (size_t i = 0; i < profiler.rows.count; i++)
        *ARRAY_PUSH(&rank->rows) = *(struct profile_row *)map_value(&profiler.rows, i);
    for (size_t i = 0; i < profiler.peers.count; i++)
        *ARRAY_PUSH(&rank->peers) = *(struct profile_peer *)map_value(&profiler.peers, i);
    for (size_t i = 0; i < profiler.files.count; i++)
        *ARRAY_PUSH(&rank->files) = *(struct profile_file_row *)map_value(&profiler.files, i);
    struct map *maps[] = {&profiler.rows, &profiler.peers, &profiler.files, &profiler.pending,
                          &profiler.busy_ns};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    ARRAY_FREE(&profiler.regions);
    ARRAY_FREE(&profiler.records);
    return read;
}

void archive_rank_free(struct profile_rank *rank)
{
    ARRAY_FREE(&rank->rows);
    ARRAY_FREE(&rank->peers);
    ARRAY_FREE(&rank->files);
}
