/* Where several threads of a rank work and call MPI, one may wait for another outside MPI. Samples
 * show that as sleep, or as spinning in the library that runs the threads. */
#include "analysis/activity.h"
#include "analysis/model.h"

static bool awaits_threads(const struct trace *trace, const struct activity *what)
{
    static const char *const runtimes[] = {"libgomp.", "libomp.", "libiomp5."};
    const struct frame *frame = &trace->sites.items[what->site];
    if (what->kind != ACTIVITY_FUNCTION)
        return what->kind == ACTIVITY_ASLEEP;
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (strstr(path_link_of(&trace->links, what->site).object, runtimes[i]))
            return true;
    return strstr(frame->function, "pthread_spin_lock");
}

static void find_on_thread(struct analysis *analysis, uint32_t index)
{
    struct activities *activities = activities_new(analysis);
    activities_add_selected(activities, index);
    activity_times times = activities_list(activities);
    ARRAY_EACH (time, &times)
        if (awaits_threads(analysis->trace, &time->what))
            analysis->threads[index].awaits_threads_ns += time->ns;
    ARRAY_FREE(&times);
    activities_free(activities);
}

static bool works(const struct analysis *analysis, uint32_t thread)
{
    return thread_counts(analysis, thread) && !analysis->threads[thread].listens;
}

void find_thread_waits(struct analysis *analysis)
{
    /* Other tracers mark such waits with regions. */
    if (!analysis->trace->is_ours)
        return;
    for (uint32_t own = analysis->own_ranks.first; own < analysis->own_ranks.end; own++) {
        const struct trace_rank *rank = &analysis->trace->ranks.items[own];
        uint32_t end = rank->first_thread + rank->thread_count, workers = 0;
        for (uint32_t thread = rank->first_thread; thread < end; thread++)
            workers += works(analysis, thread);
        for (uint32_t thread = rank->first_thread; workers > 1 && thread < end; thread++)
            if (works(analysis, thread) && analysis->trace->threads.items[thread].is_sampled)
                find_on_thread(analysis, thread);
    }
}
