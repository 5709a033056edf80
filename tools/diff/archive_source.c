#include "tools/diff/archive_source.h"

#include "base/map.h"
#include "base/names.h"
#include "run/operand.h"
#include "trace/trace.h"

struct row_key {
    uint32_t function, site;
};

struct archive {
    struct trace *trace;
    struct profile_job job;
    struct names functions;
    ARRAY(uint32_t) function_of_region;
    struct profile_rank rank;
    struct map row_numbers; /* of the rank being read */
    uint64_t gaps_ns;       /* of the thread being read */
};

static bool add_span(void *context, const struct span *span)
{
    struct archive *archive = context;
    if (span->region == TRACE_NONE)
        archive->gaps_ns += span->end_ns - span->begin_ns;
    if (span->region == TRACE_NONE || !region_is_mpi(&archive->trace->regions.items[span->region]))
        return true;
    struct row_key key = {archive->function_of_region.items[span->region], span->site};
    bool is_new;
    size_t *number = map_at(&archive->row_numbers, &key, &is_new);
    if (is_new) {
        *number = archive->rank.rows.count;
        *ARRAY_PUSH(&archive->rank.rows) =
            (struct profile_row){.function = key.function, .site = key.site};
    }
    archive->rank.rows.items[*number].calls += span->calls;
    archive->rank.rows.items[*number].ns += span->calls_ns;
    archive->rank.unfinished_calls += span->unfinished;
    return true;
}

static const struct profile_rank *read_rank(void *state, uint32_t number, struct error *error)
{
    struct archive *archive = state;
    const struct trace_rank *traced = &archive->trace->ranks.items[number];
    struct profile_rank *rank = &archive->rank;
    ARRAY_FREE(&rank->rows);
    map_free(&archive->row_numbers);
    *rank = (struct profile_rank){.rank = number, .host = traced->host};
    for (uint32_t i = traced->first_thread; i < traced->first_thread + traced->thread_count; i++) {
        archive->gaps_ns = 0;
        if (!trace_read_spans(archive->trace, i, add_span, archive, error))
            return NULL;
        const struct trace_thread *thread = &archive->trace->threads.items[i];
        int64_t elapsed_ns = thread->end_ns - thread->begin_ns - (int64_t)archive->gaps_ns;
        if (elapsed_ns > (int64_t)rank->elapsed_ns)
            rank->elapsed_ns = elapsed_ns;
    }
    return rank;
}

static void release(void *state)
{
    struct archive *archive = state;
    trace_close(archive->trace);
    profile_job_free(&archive->job);
    names_free(&archive->functions);
    ARRAY_FREE(&archive->function_of_region);
    ARRAY_FREE(&archive->rank.rows);
    map_free(&archive->row_numbers);
    free(archive);
}

static void describe_job(struct archive *archive)
{
    const struct trace *trace = archive->trace;
    struct profile_job *job = &archive->job;
    *job = (struct profile_job){.program = "", .rank_count = trace->ranks.count};
    ARRAY_EACH (region, &trace->regions)
        *ARRAY_PUSH(&archive->function_of_region) =
            names_add_text(&archive->functions, region->name);
    ARRAY_EACH (function, &archive->functions.list)
        *ARRAY_PUSH(&job->functions) = function->bytes;
    ARRAY_EACH (site, &trace->sites)
        *ARRAY_PUSH(&job->sites) = *site;
    ARRAY_EACH (link, &trace->links.list)
        *ARRAY_PUSH(&job->links.list) = *link;
    *ARRAY_PUSH(&job->regions) = "";
}

static const struct source_format archive_format = {
    .name = "archive", .has_sites = true, .read_rank = read_rank, .release = release};

bool archive_source_open(struct profile_source *source, const char *path, struct error *error)
{
    *source = (struct profile_source){0};
    SCOPED char *anchor = find_anchor_file(path, error);
    struct trace *trace = anchor ? trace_open(anchor, error) : NULL;
    if (!trace)
        return false;
    struct archive *archive = allocate(1, sizeof *archive);
    *archive = (struct archive){.trace = trace, .row_numbers = MAP_OF(struct row_key, size_t)};
    describe_job(archive);
    *source = (struct profile_source){.format = &archive_format,
                                      .path = copy_text(trace->path),
                                      .job = &archive->job,
                                      .rank_count_is_known = true,
                                      .state = archive};
    notes_add(&source->notes, NOTE(NOTE_ARCHIVE_AS_PROFILE));
    ARRAY_EACH (thread, &trace->threads) {
        if (thread->event_count) {
            rank_list_add(&source->ranks, thread->rank, thread->rank);
            rank_list_add(&source->with_calls, thread->rank, thread->rank);
        }
    }
    return true;
}
