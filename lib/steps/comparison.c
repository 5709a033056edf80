/* A step of the job is the same stretch of time on every thread, so all of them took longer. Most
 * spent the extra time waiting. The late one is that which spent the most of it on anything else.
 */
#include "steps/comparison.h"

#include "workers/sums.h"

enum {
    USUAL_PER_SLOW = 8,       /* steps that are compared */
    LIKE_WITHIN = 4,          /* a quarter */
    LEAST_LATENESS_SHARE = 10 /* a tenth of the delay */
};

struct like_steps steps_like(struct step_range range, int64_t ns)
{
    struct like_steps like = {0};
    for (size_t i = range.first; i < range.end && like.count < LIKE_STEPS; i += range.stride) {
        const struct step *step = step_at(range.list, i);
        if (!step->is_partial && llabs(step_ns(step) - ns) <= ns / LIKE_WITHIN)
            like.steps[like.count++] = *step;
    }
    return like;
}

static struct activities *activities_in(const struct analysis *analysis, uint32_t thread,
                                        const struct like_steps *like, size_t count)
{
    struct activities *activities = activities_new(analysis);
    for (size_t i = 0; i < count; i++)
        activities_add(activities, thread, like->steps[i].begin_ns, like->steps[i].end_ns);
    return activities;
}

static int64_t mean_ns(const struct like_steps *like)
{
    int64_t sum_ns = 0;
    for (size_t i = 0; i < like->count; i++)
        sum_ns += step_ns(&like->steps[i]);
    return sum_ns / (int64_t)(like->count ?: 1);
}

static bool calls_mpi(const struct activities *activities)
{
    activity_times list = activities_list(activities);
    bool calls = false;
    ARRAY_EACH (time, &list)
        calls |= time->what.kind == ACTIVITY_MPI || time->what.kind == ACTIVITY_WAITING;
    ARRAY_FREE(&list);
    return calls;
}

struct lateness {
    int64_t ns;
    struct activity_time chief;
};

static struct lateness lateness_of(const struct activities *slow, const struct activities *usual,
                                   uint32_t repetitions, int64_t notable_ns, bool is_fatal)
{
    struct lateness lateness = {0};
    activity_times excess = activities_excess(slow, usual, repetitions);
    ARRAY_EACH (time, &excess) {
        if (time->what.kind == ACTIVITY_WAITING || time->what.kind == ACTIVITY_UNKNOWN)
            continue;
        /* A thread that hangs in a call is descheduled there without being late. */
        if (is_fatal && time->what.kind == ACTIVITY_DESCHEDULED)
            continue;
        /* On a busy machine, a thread that has more work is also descheduled for longer. */
        if (!lateness.ns ||
            (lateness.chief.what.kind == ACTIVITY_DESCHEDULED && time->ns > notable_ns))
            lateness.chief = *time;
        lateness.ns += time->ns;
    }
    ARRAY_FREE(&excess);
    return lateness;
}

struct late_thread compare_own_threads(const struct trace *trace, const struct analysis *analysis,
                                       const struct like_steps *slow,
                                       const struct like_steps *usual)
{
    struct step_cause cause = {.rank = TRACE_NONE};
    size_t count = slow->count < usual->count ? slow->count : usual->count;
    if (!count)
        return (struct late_thread){cause, 0};
    uint32_t repetitions = usual->count / count, counted_rank = TRACE_NONE;
    LOWER(repetitions, USUAL_PER_SLOW);
    int64_t delay_ns = (mean_ns(slow) - mean_ns(usual)) * (int64_t)count;
    int64_t latest_ns = delay_ns > 0 ? delay_ns / LEAST_LATENESS_SHARE : 0;
    int64_t notable_ns = latest_ns / 2 + mean_ns(usual) * (int64_t)count / 2;
    bool is_fatal = trace->recovered && slow->steps[0].is_partial;
    struct index_range own = analysis_own_threads(analysis);
    for (uint32_t i = own.first; i < own.end; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        struct activities *in_slow = activities_in(analysis, i, slow, count);
        struct activities *in_usual = activities_in(analysis, i, usual, count * repetitions);
        /* A thread that sits out the step only seems to take longer over whatever it does. */
        struct lateness lateness =
            !thread->number || calls_mpi(in_slow)
                ? lateness_of(in_slow, in_usual, repetitions, notable_ns, is_fatal)
                : (struct lateness){0};
        activities_free(in_slow);
        activities_free(in_usual);
        if (lateness.ns > delay_ns / 2 && thread->rank != counted_rank) {
            counted_rank = thread->rank;
            cause.rank_count++;
        }
        if (lateness.ns > latest_ns) {
            latest_ns = lateness.ns;
            cause.rank = thread->rank;
            cause.excess = lateness.chief;
        }
    }
    cause.excess.ns /= (int64_t)count;
    return (struct late_thread){cause, latest_ns};
}

static void keep_latest(void *sum, const void *part)
{
    struct late_thread *latest = sum;
    const struct late_thread *other = part;
    uint32_t rank_count = latest->cause.rank_count + other->cause.rank_count;
    if ((ORDER(other->ns, latest->ns) ?: ORDER(latest->cause.rank, other->cause.rank)) > 0)
        *latest = *other;
    latest->cause.rank_count = rank_count;
}

void join_late_threads(struct late_thread *list, size_t count)
{
    sum_everywhere(list, count, sizeof *list, keep_latest);
}

struct step_cause compare_steps(const struct trace *trace, const struct analysis *analysis,
                                const struct like_steps *slow, const struct like_steps *usual)
{
    struct late_thread late = compare_own_threads(trace, analysis, slow, usual);
    join_late_threads(&late, 1);
    return late.cause;
}
