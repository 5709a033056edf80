#include "trace/blocks.h"

#include "workers/workers.h"

/* Opening a thread's files takes about as long as reading this many events. */
enum { EVENTS_PER_THREAD = 500 };

static double effort_for(const struct trace *trace, uint32_t rank)
{
    struct index_range threads = threads_of_ranks(trace, (struct index_range){rank, rank + 1});
    double events = 0;
    for (uint32_t i = threads.first; i < threads.end; i++)
        events += EVENTS_PER_THREAD + (double)trace->threads.items[i].event_count;
    return events;
}

uint32_t *block_ends(const struct trace *trace)
{
    uint32_t *ends = allocate(worker_count(), sizeof *ends);
    double total = 0, given = 0;
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
        total += effort_for(trace, rank);
    for (uint32_t worker = 0, rank = 0; worker + 1 < worker_count(); ends[worker++] = rank)
        while (rank < trace->ranks.count &&
               given + effort_for(trace, rank) / 2 <= total * (worker + 1) / worker_count())
            given += effort_for(trace, rank++);
    ends[worker_count() - 1] = trace->ranks.count;
    return ends;
}

struct index_range own_ranks_of(const struct trace *trace)
{
    uint32_t *ends = block_ends(trace), worker = worker_number();
    struct index_range own = {worker ? ends[worker - 1] : 0, ends[worker]};
    free(ends);
    return own;
}

static uint32_t first_thread_from(const struct trace *trace, uint32_t rank)
{
    return rank < trace->ranks.count ? trace->ranks.items[rank].first_thread : trace->threads.count;
}

struct index_range threads_of_ranks(const struct trace *trace, struct index_range ranks)
{
    return (struct index_range){first_thread_from(trace, ranks.first),
                                first_thread_from(trace, ranks.end)};
}
