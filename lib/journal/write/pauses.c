#include "journal/write/pauses.h"

enum { TICKS_PER_VERDICT = 1 << 18, MOST_CPU_NS_OF_A_SLEEP = 100000, POLLS_OF_A_SPIN = 16 };

static bool were_idle(const struct pauses *pauses, struct anchor now, int64_t cpu_ns,
                      uint64_t polls)
{
    double wall_ns = (double)(now.ns - pauses->read_at.ns);
    double paused_ns =
        wall_ns * (double)pauses->recent_ticks / (double)(now.ticks - pauses->read_at.ticks);
    double used_ns = (double)(cpu_ns - pauses->cpu_ns);
    /* A loop that spins uses the CPU all the time, except while it is descheduled. */
    if (polls - pauses->polls > POLLS_OF_A_SPIN * pauses->recent_count)
        used_ns -= wall_ns - paused_ns;
    /* Work that is descheduled has a small share of the CPU too, but more than a sleep needs. */
    return used_ns < paused_ns / 2 &&
           used_ns < (double)pauses->recent_count * MOST_CPU_NS_OF_A_SLEEP;
}

void pauses_add(struct pauses *pauses, uint64_t ticks, uint64_t polls)
{
    pauses->any = true;
    pauses->unjudged_ticks += ticks;
    pauses->recent_ticks += ticks;
    pauses->recent_count++;
    if (pauses->recent_ticks < TICKS_PER_VERDICT)
        return;
    struct anchor now = {clock_ticks(), clock_monotonic_ns()};
    int64_t cpu_ns = clock_thread_cpu_ns();
    if (pauses->read_at.ticks && cpu_ns >= 0) {
        pauses->were_idle = were_idle(pauses, now, cpu_ns, polls);
        pauses_settle(pauses);
    }
    pauses->read_at = now;
    pauses->cpu_ns = cpu_ns;
    pauses->polls = polls;
    pauses->recent_ticks = pauses->recent_count = 0;
}

void pauses_settle(struct pauses *pauses)
{
    *(pauses->were_idle ? &pauses->idle_ticks : &pauses->work_ticks) += pauses->unjudged_ticks;
    pauses->unjudged_ticks = 0;
}
