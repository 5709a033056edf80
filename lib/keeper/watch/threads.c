#include "keeper/watch/threads.h"

#include "base/files.h"

static char *read_thread_file(int pid, int thread_id, const char *name)
{
    SCOPED char *path = format_text("/proc/%d/task/%d/%s", pid, thread_id, name);
    return read_text(path);
}

struct thread_times thread_times(int pid, int thread_id)
{
    SCOPED char *line = read_thread_file(pid, thread_id, "schedstat");
    char *rest;
    struct thread_times times = {.cpu_ns = strtoull(line, &rest, 10)};
    times.descheduled_ns = strtoull(rest, &rest, 10);
    times.switches = strtoull(rest, NULL, 10);
    return times;
}

static const char *value_of(const char *lines, const char *key)
{
    const char *found = strstr(lines, key);
    return found ? found + strlen(key) : "";
}

struct thread_facts thread_facts(int pid, int thread_id)
{
    SCOPED char *lines = read_thread_file(pid, thread_id, "status");
    char state = *value_of(lines, "\nState:\t");
    return (struct thread_facts){
        .is_asleep = state && state != 'R',
        .preemptions = strtoull(value_of(lines, "\nnonvoluntary_ctxt_switches:"), NULL, 10),
        .peak_bytes = strtoull(value_of(lines, "\nVmHWM:"), NULL, 10) << 10};
}

thread_ids list_threads(int pid)
{
    SCOPED char *path = format_text("/proc/%d/task", pid);
    struct names entries = {0};
    thread_ids ids = {0};
    list_folder(path, &entries);
    ARRAY_EACH (entry, &entries.list)
        *ARRAY_PUSH(&ids) = (int)strtol(entry->bytes, NULL, 10);
    names_free(&entries);
    return ids;
}
