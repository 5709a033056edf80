#include "keeper/watch/meter.h"

#include "journal/shared/mailbox.h"
#include "keeper/watch/threads.h"

#include <sched.h>
#include <time.h>

/* An interval counts if at least this much of it was recorded. */
#define LEAST_RECORDED_SHARE 0.9
#define LEAST_SHARE_OF_A_WORKER 0.01

struct metered_thread {
    enum { OTHER_THREAD, MPI_THREAD, HELPER_THREAD } role;
    struct thread_times times;
    uint64_t preemptions;
    uint64_t measured_ns, measured_cpu_ns;
};

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

static uint64_t process_cpu_ns(int pid)
{
    clockid_t clock;
    struct timespec used;
    return clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0
               ? used.tv_sec * NS_PER_SECOND + used.tv_nsec
               : 0;
}

static bool has_ring(const struct watch *watch, int id)
{
    for (size_t ring = 0; ring < MAX_WATCHED_RINGS; ring++)
        if (watch->thread_ids[ring] == id)
            return true;
    return false;
}

static void add_cores(struct core_set *cores, int id)
{
    struct core_set own = {0};
    sched_getaffinity(id, sizeof own, (cpu_set_t *)&own);
    for (size_t i = 0; i < CORE_WORDS; i++)
        cores->words[i] |= own.words[i];
}

/* Adds the thread's part of an interval of interval->measured_ns. */
static void read_thread(int pid, int id, struct metered_thread *thread, struct rank_usage *interval)
{
    struct thread_times times = thread_times(pid, id);
    uint64_t cpu_ns = growth(thread->times.cpu_ns, times.cpu_ns),
             descheduled_ns = growth(thread->times.descheduled_ns, times.descheduled_ns);
    thread->times = times;
    if (thread->role != OTHER_THREAD)
        interval->worker_cpu_ns = growth(cpu_ns, interval->worker_cpu_ns);
    if (thread->role == MPI_THREAD) {
        struct thread_facts status = thread_facts(pid, id);
        interval->mpi_threads += times.switches != 0;
        interval->mpi_cpu_ns += cpu_ns;
        interval->descheduled_ns += descheduled_ns;
        interval->preemptions += growth(thread->preemptions, status.preemptions);
        RAISE(thread->preemptions, status.preemptions);
        RAISE(interval->peak_bytes, status.peak_bytes);
        add_cores(&interval->cores, id);
    } else if (thread->role == OTHER_THREAD && interval->measured_ns) {
        thread->measured_ns += interval->measured_ns;
        thread->measured_cpu_ns += cpu_ns;
        if ((double)thread->measured_cpu_ns < LEAST_SHARE_OF_A_WORKER * (double)thread->measured_ns)
            return;
        interval->workers++;
        interval->worker_descheduled_ns += descheduled_ns;
        add_cores(&interval->cores, id);
    }
}

/* The first reading is made at the end of MPI_Init, and the kernel lists the oldest thread first.
 */
static void read_threads(struct usage_meter *meter, int pid, struct watch *watch,
                         struct rank_usage *interval)
{
    thread_ids ids = list_threads(pid);
    struct map threads = MAP_OF(int, struct metered_thread);
    watch->threads_after_init = watch->threads_after_init ?: ids.count;
    for (size_t i = 0; i < ids.count; i++) {
        const struct metered_thread *known = map_find(&meter->threads, &ids.items[i]);
        struct metered_thread *thread = map_at(&threads, &ids.items[i], NULL);
        if (known)
            *thread = *known;
        if (!meter->read_at.ticks && i >= watch->threads_before_init &&
            i < watch->threads_after_init)
            thread->role = HELPER_THREAD;
        if (has_ring(watch, ids.items[i]))
            thread->role = MPI_THREAD;
        read_thread(pid, ids.items[i], thread, interval);
    }
    map_free(&meter->threads);
    meter->threads = threads;
    ARRAY_FREE(&ids);
}

/* Provisional time counts only until something is recorded for good. */
static uint64_t counted_ticks(const struct gate_state *gate, bool for_good)
{
    return for_good ? gate->recorded_ticks : gate->provisional_ticks;
}

/* After the gate is switched off for good, the rank only waits for us. */
static uint64_t recorded_ns(const struct usage_meter *meter, struct anchor now,
                            const struct gate_state *gate, uint64_t end_ticks)
{
    uint64_t ticks = growth(counted_ticks(&meter->gate, gate->recorded_ticks),
                            counted_ticks(gate, gate->recorded_ticks)),
             length = growth(meter->read_at.ticks, end_ticks);
    LOWER(ticks, length);
    if (!meter->read_at.ticks || !ticks || (double)ticks < LEAST_RECORDED_SHARE * (double)length)
        return 0;
    return (uint64_t)((double)ticks * (double)(now.ns - meter->read_at.ns) /
                      (double)(now.ticks - meter->read_at.ticks));
}

static void add_interval(struct rank_usage *usage, const struct rank_usage *interval)
{
    RAISE(usage->peak_bytes, interval->peak_bytes);
    if (!interval->measured_ns) {
        usage->cores = usage->measured_ns ? usage->cores : interval->cores;
        return;
    }
    for (size_t i = 0; i < CORE_WORDS; i++)
        usage->cores.words[i] =
            interval->cores.words[i] | (usage->measured_ns ? usage->cores.words[i] : 0);
    usage->measured_ns += interval->measured_ns;
    usage->cpu_ns += interval->cpu_ns;
    usage->mpi_cpu_ns += interval->mpi_cpu_ns;
    usage->descheduled_ns += interval->descheduled_ns;
    usage->preemptions += interval->preemptions;
    usage->worker_cpu_ns += interval->worker_cpu_ns;
    usage->worker_descheduled_ns += interval->worker_descheduled_ns;
    RAISE(usage->mpi_threads, interval->mpi_threads);
    RAISE(usage->workers, interval->workers);
}

void meter_read(struct usage_meter *meter, int pid, struct watch *watch, struct anchor now,
                struct gate_state gate, struct rank_usage *usage)
{
    uint64_t cpu_ns = process_cpu_ns(pid);
    if (!cpu_ns)
        return;
    if (!meter->threads.key_size)
        meter->threads = (struct map)MAP_OF(int, struct metered_thread);
    uint64_t end_ticks = SHARED_LOAD(watch->stop) ? gate.since_ticks : now.ticks;
    gate = gate_advanced_to(gate, now.ticks);
    if (gate.recorded_ticks && !meter->gate.recorded_ticks && meter->gate.provisional_ticks)
        *usage = (struct rank_usage){.peak_bytes = usage->peak_bytes};
    /* Workers get what no other thread has, since some may have come and gone unseen. */
    struct rank_usage interval = {.measured_ns = recorded_ns(meter, now, &gate, end_ticks),
                                  .cpu_ns = growth(meter->cpu_ns, cpu_ns),
                                  .worker_cpu_ns = growth(meter->cpu_ns, cpu_ns)};
    read_threads(meter, pid, watch, &interval);
    /* Else it is just ending. */
    if (interval.peak_bytes)
        add_interval(usage, &interval);
    meter->read_at = now;
    meter->cpu_ns = cpu_ns;
    meter->gate = gate;
}

void meter_free(struct usage_meter *meter)
{
    map_free(&meter->threads);
}
