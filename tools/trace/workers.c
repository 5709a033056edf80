#include "tools/trace/workers.h"

#include "base/files.h"
#include "lists/scratch.h"
#include "settings/types.h"
#include "workers/workers.h"

#include <sched.h>

enum { MOST_USUAL_JOBS = 8, EVENTS_WORTH_A_JOB = 200000 };
/* What a worker needs besides its lists: OTF2's buffers, and the facts of each thread. */
enum { BYTES_PER_WORKER = 8 << 20, BYTES_PER_THREAD = 400, BYTES_FOR_WORKERS = 80 << 20 };

static uint64_t jobs, memory_bytes = DEFAULT_MEMORY_BUDGET;

bool option_jobs(const char *text, void *target, struct error *error)
{
    (void)target;
    return (option_count(text, &jobs, &(struct error){0}) && jobs) ||
           fail(error, "expected a number from 1 up");
}

bool option_memory(const char *text, void *target, struct error *error)
{
    (void)target;
    return size_type.parse(text, &memory_bytes, error);
}

/* A container may be allowed less than the cores that it sees. */
static uint64_t usable_cores(void)
{
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    struct buffer limit = {0};
    read_file("/sys/fs/cgroup/cpu.max", &limit);
    buffer_append(&limit, "", 1);
    char *rest;
    uint64_t quota = strtoull(limit.bytes, &rest, 10), period = strtoull(rest, NULL, 10);
    if (quota && period)
        LOWER(cores, (quota + period - 1) / period);
    buffer_free(&limit);
    return cores;
}

static uint64_t usual_jobs(const struct trace *trace)
{
    uint64_t count = usable_cores();
    LOWER(count, MOST_USUAL_JOBS);
    LOWER(count, trace->ranks.count);
    LOWER(count, trace->event_count / EVENTS_WORTH_A_JOB);
    LOWER(count, BYTES_FOR_WORKERS / (BYTES_PER_WORKER + BYTES_PER_THREAD * trace->threads.count));
    return count;
}

void start_workers(const struct trace *trace)
{
    bool is_launched = worker_count() > 1;
    uint64_t count = jobs ?: usual_jobs(trace);
    workers_fork(count < UINT32_MAX ? count : UINT32_MAX);
    set_memory_budget(memory_bytes / (is_launched ? 1 : worker_count()));
}
