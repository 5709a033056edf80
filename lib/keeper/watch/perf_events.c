#include "keeper/watch/perf_events.h"

#include "base/files.h"
#include "journal/shared/mailbox.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The pages are locked. A user may lock 516 KiB for each core, and a thread takes 40. */
enum { BUFFER_BYTES = 16 << 10, USUAL_RECORD_BYTES = 512, MOST_LENIENT_PARANOIA = 2 };

static bool is_deadly;
static int64_t clock_offset_ns;

static int open_event(struct perf_event_attr event, int thread_id)
{
    event.type = PERF_TYPE_SOFTWARE;
    event.size = sizeof event;
    event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME;
    event.exclude_kernel = event.exclude_hv = event.sample_id_all = event.use_clockid = true;
    event.clockid = CLOCK_MONOTONIC;
    errno = EPERM;
    return is_deadly ? -1 : (int)syscall(SYS_perf_event_open, &event, thread_id, -1, -1, 0);
}

/* A seccomp filter may answer with SIGSYS, and the keeper must live. */
static bool opening_kills(void)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return false;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        open_event((struct perf_event_attr){.config = PERF_COUNT_SW_DUMMY}, -1);
        _exit(EXIT_SUCCESS);
    }
    int status;
    return child < 0 || waitpid(child, &status, 0) < 0 || WIFSIGNALED(status);
}

void perf_events_start(void)
{
    is_deadly = opening_kills();
    /* The kernel's records ignore a time namespace. Its first line is "monotonic SECONDS NS". */
    SCOPED char *offsets = read_text("/proc/self/timens_offsets");
    char *rest = offsets + strcspn(offsets, " ");
    clock_offset_ns = strtoll(rest, &rest, 10) * NS_PER_SECOND;
    clock_offset_ns += strtoll(rest, NULL, 10);
}

static size_t page_bytes(void)
{
    return sysconf(_SC_PAGESIZE);
}

static size_t data_bytes(void)
{
    return page_bytes() > BUFFER_BYTES ? page_bytes() : BUFFER_BYTES;
}

static struct sampling_refusal refusal_for(int cause)
{
    if (cause == ESRCH)
        return (struct sampling_refusal){0};
    SCOPED char *setting = read_text("/proc/sys/kernel/perf_event_paranoid");
    int paranoia = (int)strtol(setting, NULL, 10);
    return cause == EACCES && paranoia > MOST_LENIENT_PARANOIA
               ? (struct sampling_refusal){OBSTACLE_PARANOID, paranoia}
               : (struct sampling_refusal){OBSTACLE_REFUSED, cause};
}

static struct sampling_refusal open_buffer(struct event_buffer *buffer,
                                           struct perf_event_attr event, int thread_id)
{
    int fd = open_event(event, thread_id);
    if (fd < 0)
        return refusal_for(errno);
    void *pages =
        mmap(NULL, page_bytes() + data_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int cause = errno;
    close(fd);
    /* ENODEV means that the thread has just ended. */
    if (pages == MAP_FAILED && cause != ENODEV)
        return (struct sampling_refusal){OBSTACLE_NO_BUFFER, cause};
    buffer->control = pages == MAP_FAILED ? NULL : pages;
    return (struct sampling_refusal){0};
}

struct sampling_refusal events_open(struct thread_events *events, int thread_id, uint64_t period_ns)
{
    const struct perf_event_attr samples = {.config = PERF_COUNT_SW_TASK_CLOCK,
                                            .sample_period = period_ns,
                                            .mmap = true,
                                            .mmap2 = true},
                                 switches = {.config = PERF_COUNT_SW_DUMMY, .context_switch = true};
    struct sampling_refusal refusal = open_buffer(&events->samples, samples, thread_id);
    if (events->samples.control)
        refusal = open_buffer(&events->switches, switches, thread_id);
    if (!events->switches.control)
        events_close(events);
    return refusal;
}

static void close_buffer(struct event_buffer *buffer)
{
    if (buffer->control)
        munmap(buffer->control, page_bytes() + data_bytes());
    buffer->control = NULL;
}

void events_close(struct thread_events *events)
{
    close_buffer(&events->samples);
    close_buffer(&events->switches);
}

bool events_overflowed(const struct event_buffer *buffer)
{
    uint64_t used_bytes = SHARED_LOAD(buffer->control->data_head) - buffer->control->data_tail;
    return used_bytes + USUAL_RECORD_BYTES > data_bytes();
}

/* The layouts of perf_event_open(2). Each ends with its time. */
union raw_record {
    struct perf_event_header header;
    uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
    struct {
        struct perf_event_header header;
        uint32_t pid, thread_id;
        uint64_t address, size, file_offset, device, inode, generation;
        uint32_t protection, flags;
        char path[1];
    } mapping;
};

static struct kernel_record decode(const union raw_record *raw)
{
    struct kernel_record record = {
        .ns = (int64_t)raw->words[raw->header.size / sizeof(uint64_t) - 1] + clock_offset_ns};
    if (raw->header.type == PERF_RECORD_SAMPLE) {
        record.type = KERNEL_SAMPLE;
        record.address = raw->words[1];
    } else if (raw->header.type == PERF_RECORD_MMAP2) {
        record.type = KERNEL_MAPPING;
        record.mapping =
            (struct code_mapping){raw->mapping.address, raw->mapping.address + raw->mapping.size,
                                  raw->mapping.file_offset, raw->mapping.inode, raw->mapping.path};
    } else if (raw->header.type == PERF_RECORD_SWITCH) {
        record.type = !(raw->header.misc & PERF_RECORD_MISC_SWITCH_OUT)        ? KERNEL_RETURN
                      : raw->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? KERNEL_PREEMPTION
                                                                               : KERNEL_SLEEP;
    }
    return record;
}

bool events_take(struct event_buffer *buffer, int64_t until_ns, struct kernel_record *record)
{
    static union raw_record raw;
    struct perf_event_mmap_page *control = buffer->control;
    uint64_t tail = control->data_tail;
    if (tail == SHARED_LOAD(control->data_head))
        return false;
    const uint64_t *words = (const uint64_t *)((const char *)control + control->data_offset);
    size_t first = tail / sizeof *words, capacity = control->data_size / sizeof *words;
    raw.words[0] = words[first % capacity];
    for (size_t i = 1; i < raw.header.size / sizeof *words; i++)
        raw.words[i] = words[(first + i) % capacity];
    *record = decode(&raw);
    if (record->ns > until_ns)
        return false;
    SHARED_STORE(control->data_tail, tail + raw.header.size);
    return true;
}
