/* What /proc tells about the threads of another process. What it does not tell is 0. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct thread_times {
    uint64_t cpu_ns, descheduled_ns;
    uint64_t switches;
};

struct thread_facts {
    bool is_asleep;
    uint64_t preemptions, peak_bytes; /* the latter is the process's */
};

struct thread_times thread_times(int pid, int thread_id);
struct thread_facts thread_facts(int pid, int thread_id);

typedef ARRAY(int) thread_ids;

/* The oldest first. The caller frees the list. */
thread_ids list_threads(int pid);
