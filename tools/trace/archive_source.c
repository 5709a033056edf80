#include "tools/trace/archive_source.h"

#include "base/clock.h"
#include "base/units.h"
#include "run/operand.h"
#include "tools/trace/archive_rank.h"
#include "tools/trace/input.h"

struct archive {
    struct trace *trace;
    struct call_groups groups;
    const struct run_part *part;
    struct selection times;  /* of the job */
    struct run_steps *steps; /* if the part has any */
    struct profile_job job;
    struct names names;
    ARRAY(uint32_t) name_numbers; /* by region */
    struct profile_rank rank;
};

/* A rank has its own steps, so that these have the calls that TRACE_STEPS would have recorded. */
static bool times_of_rank(const struct archive *archive, uint32_t rank, struct selection *times,
                          struct error *error)
{
    *times = archive->times;
    if (!archive->steps || !archive->steps->has_true_numbers)
        return true;
    step_list own;
    bool read = steps_of_rank(archive->steps, rank, &own, error);
    if (own.count)
        narrow_to_steps(archive->part, &own, times);
    list_free(&own);
    return read;
}

static const struct profile_rank *read_rank(void *state, uint32_t number, struct error *error)
{
    struct archive *archive = state;
    struct selection times;
    archive_rank_free(&archive->rank);
    return times_of_rank(archive, number, &times, error) &&
                   profile_archive_rank(archive->trace, number, archive->name_numbers.items, &times,
                                        &archive->rank, error)
               ? &archive->rank
               : NULL;
}

static void release(void *state)
{
    struct archive *archive = state;
    steps_free(archive->steps);
    groups_free(&archive->groups);
    trace_close(archive->trace);
    profile_job_free(&archive->job);
    names_free(&archive->names);
    ARRAY_FREE(&archive->name_numbers);
    archive_rank_free(&archive->rank);
    free(archive);
}

static void describe_job(struct archive *archive)
{
    const struct trace *trace = archive->trace;
    struct profile_job *job = &archive->job;
    *job = (struct profile_job){
        .program = "",
        .rank_count = trace->ranks.count,
        .start_ns = trace->date_s < INT64_MAX / NS_PER_SECOND ? trace->date_s * NS_PER_SECOND : 0,
        .recovered = trace->recovered};
    ARRAY_EACH (region, &trace->regions)
        *ARRAY_PUSH(&archive->name_numbers) = names_add_text(&archive->names, region->name);
    *ARRAY_PUSH(&job->regions) = "";
    ARRAY_EACH (name, &archive->names.list)
        *ARRAY_PUSH(&job->regions) = *ARRAY_PUSH(&job->functions) = name->bytes;
    ARRAY_EACH (site, &trace->sites)
        *ARRAY_PUSH(&job->sites) = *site;
    ARRAY_EACH (link, &trace->links.list)
        *ARRAY_PUSH(&job->links.list) = *link;
}

static bool pass_over(void *context, const struct span *span)
{
    (void)context, (void)span;
    return true;
}

/* Another tracer's thread tells its times only once it is read. */
static bool check_times(struct archive *archive, struct error *error)
{
    struct trace *trace = archive->trace;
    for (uint32_t i = 0; i < trace->threads.count && !trace->is_ours; i++)
        if (!trace_read_spans(trace, i, pass_over, NULL, error))
            return false;
    return selection_check(&archive->times, trace, error) &&
           check_selected_times(trace, &archive->times, error);
}

static bool settle_part(struct archive *archive, struct notes *notes, struct error *error)
{
    struct trace *trace = archive->trace;
    SCOPED char *label = run_part_label(archive->part);
    if (part_has_steps(archive->part)) {
        archive->groups = groups_make(trace->sites.items, trace->sites.count, &trace->links,
                                      &(struct grouping)DEFAULT_GROUPING);
        trace->groups = &archive->groups;
        archive->steps = steps_find(trace, archive->part->where, error);
        if (!archive->steps || !check_part_steps(archive->part, archive->steps, error))
            return false;
        narrow_to_steps(archive->part, &archive->steps->list, &archive->times);
        notes_add_all(notes, &archive->steps->notes);
    }
    notes_add(notes, NOTE(NOTE_PART_FROM_ARCHIVE, label, archive->steps ? " of " : "",
                          archive->steps ? archive->steps->where : ""));
    return check_times(archive, error);
}

static void note_gaps(struct profile_source *source, const struct trace *trace)
{
    uint64_t dropped_calls = 0;
    ARRAY_EACH (thread, &trace->threads) {
        dropped_calls += thread->dropped_calls;
        if (thread->event_count) {
            rank_list_add(&source->ranks, thread->rank, thread->rank);
            rank_list_add(&source->with_calls, thread->rank, thread->rank);
        }
    }
    uint64_t untraced = trace->ranks.count - rank_list_size(&source->ranks);
    if (untraced)
        notes_add(&source->coverage, NOTE(NOTE_UNTRACED_RANKS, format_count(untraced).text));
    if (dropped_calls)
        notes_add(&source->notes, NOTE(NOTE_DROPPED_CALLS, format_count(dropped_calls).text));
    if (!trace->is_ours)
        notes_add(&source->notes, NOTE(NOTE_ARCHIVE_AS_PROFILE));
    else if (!trace->has_block_sizes)
        notes_add(&source->notes, NOTE(NOTE_COLLECTIVE_TOTALS));
}

#define ARCHIVE_FORMAT(with_bytes)                                                                 \
    {                                                                                              \
        .name = "archive", .has_sites = true, .has_bytes = (with_bytes), .is_complete = true,      \
        .read_rank = read_rank, .release = release                                                 \
    }

bool archive_source_open(struct profile_source *source, const char *operand,
                         const struct run_part *part, struct error *error)
{
    static const struct source_format ours = ARCHIVE_FORMAT(true), others = ARCHIVE_FORMAT(false);
    *source = (struct profile_source){0};
    SCOPED char *anchor = find_run_archive(operand, error);
    struct trace *trace = anchor ? trace_open(anchor, error) : NULL;
    if (!trace)
        return false;
    struct archive *archive = allocate(1, sizeof *archive);
    *archive = (struct archive){.trace = trace, .part = part, .times = *part->selection};
    describe_job(archive);
    *source = (struct profile_source){.format = trace->is_ours ? &ours : &others,
                                      .path = copy_text(trace->path),
                                      .job = &archive->job,
                                      .rank_count_is_known = true,
                                      .state = archive};
    note_gaps(source, trace);
    return !part_is_set(part) || settle_part(archive, &source->notes, error);
}
