#include "trace/ranks.h"

static int by_rank_and_thread(const void *left, const void *right)
{
    const struct stated_location *a = left, *b = right;
    return ORDER(a->rank, b->rank) ?: ORDER(a->order, b->order) ?: ORDER(a->id, b->id);
}

static bool is_on_one_node(const struct stated_job *job)
{
    ARRAY_EACH (process, &job->processes)
        if (process->node != job->processes.items[0].node)
            return false;
    return true;
}

/* Our ranks on one node share a clock. Score-P's do too, until its offsets are applied, which only
 * a job on several nodes needs. Other tracers start each rank's clock on its own. */
static const char *assign_ranks(struct trace *trace, struct stated_job *job)
{
    struct ids clocks = {0};
    trace->reader->has_one_clock = trace->reader->is_from_score_p && is_on_one_node(job);
    bool nodes_share = trace->is_ours || trace->reader->has_one_clock;
    ARRAY_EACH (id, &job->world) {
        uint32_t index = ids_find(&job->location_ids, *id), rank = trace->ranks.count;
        if (index == TRACE_NONE || job->locations.items[index].rank != TRACE_NONE)
            break;
        struct stated_location *location = &job->locations.items[index];
        struct stated_process *process = &job->processes.items[location->process];
        location->rank = process->rank = rank;
        location->order = 0;
        if (!nodes_share || ids_find(&clocks, process->node) == TRACE_NONE)
            ids_set(&clocks, process->node, rank);
        *ARRAY_PUSH(&trace->ranks) = (struct trace_rank){.host = process->host,
                                                         .clock = ids_find(&clocks, process->node),
                                                         .usage = process->usage};
    }
    ids_free(&clocks);
    if (trace->ranks.count != job->world.count)
        return "an MPI rank has no location of its own";
    ARRAY_EACH (group, &trace->reader->group_list)
        ARRAY_EACH (rank, &group->ranks)
            if (*rank >= trace->ranks.count)
                return "a group holds a rank that does not exist";
    ARRAY_EACH (location, &job->locations)
        if (location->order)
            location->rank = job->processes.items[location->process].rank;
    ARRAY_SORT(&job->locations, by_rank_and_thread);
    return NULL;
}

static const char *make_threads(struct trace *trace, struct stated_job *job)
{
    struct trace_reader *reader = trace->reader;
    ARRAY_EACH (location, &job->locations) {
        if (location->rank == TRACE_NONE)
            break;
        struct trace_rank *rank = &trace->ranks.items[location->rank];
        if (!rank->thread_count)
            rank->first_thread = trace->threads.count;
        struct trace_thread thread = {.rank = location->rank,
                                      .number = rank->thread_count++,
                                      .event_count = location->event_count,
                                      .dropped_calls = location->dropped_calls,
                                      .lost_samples = location->lost_samples};
        thread.is_sampled = trace->sample_period_ns && (location->is_sampled || !trace->is_ours);
        if (location->has_range &&
            !(ticks_to_ns(reader, location->begin_ticks, &thread.begin_ns) &&
              ticks_to_ns(reader, location->end_ticks, &thread.end_ns) &&
              ticks_to_ns(reader, location->dropped_until_ticks, &thread.dropped_until_ns) &&
              thread.begin_ns <= thread.end_ns))
            return "a recorded range is impossible";
        trace->event_count += location->event_count;
        *ARRAY_PUSH(&trace->threads) = thread;
        *ARRAY_PUSH(&reader->locations) =
            (struct location){.id = location->id, .has_range = location->has_range};
    }
    return NULL;
}

const char *make_ranks_and_threads(struct trace *trace, struct stated_job *job)
{
    return assign_ranks(trace, job) ?: make_threads(trace, job);
}
