/* The kernel's records on one thread of another process, through perf_event_open. */
#pragma once

#include "journal/format/samples.h"

/* A mapping alone keeps its event alive, so none of them holds a descriptor. */
struct event_buffer {
    struct perf_event_mmap_page *control; /* NULL while it is closed */
};

/* Two buffers, so that a flood of switches costs no samples. */
struct thread_events {
    struct event_buffer samples, switches;
};

struct sampling_refusal {
    enum sampling_obstacle obstacle;
    int detail;
};

/* Call it before the process has threads. */
void perf_events_start(void);
/* A thread that has ended is no obstacle, but its events stay closed. */
struct sampling_refusal events_open(struct thread_events *events, int thread_id,
                                    uint64_t period_ns);
void events_close(struct thread_events *events);

/* Where a file's code lies in a process. */
struct code_mapping {
    uint64_t begin, end, file_offset, inode;
    const char *path;
};

struct kernel_record {
    enum {
        KERNEL_OTHER,
        KERNEL_SAMPLE,
        KERNEL_MAPPING,
        KERNEL_SLEEP,
        KERNEL_PREEMPTION,
        KERNEL_RETURN
    } type;
    int64_t ns; /* on our monotonic clock */
    uint64_t address;
    struct code_mapping mapping; /* its path holds until the next record is taken */
};

/* Whether the kernel may have dropped records after those that the buffer has. */
bool events_overflowed(const struct event_buffer *buffer);
/* Takes the oldest record, unless it is later than that time. */
bool events_take(struct event_buffer *buffer, int64_t until_ns, struct kernel_record *record);
