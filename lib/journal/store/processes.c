#include "journal/store/processes.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE_FIELD = 3, THREADS_FIELD = 20, START_TIME_FIELD = 22, EXIT_CODE_FIELD = 52 };

/* `name_end` is the parenthesis that ends field 2. */
static const char *field(const char *name_end, int number)
{
    const char *blank = name_end;
    for (int i = STATE_FIELD; blank && i <= number; i++)
        blank = strchr(blank + 1, ' ');
    return blank ? blank + 1 : "";
}

static struct process_facts parse_facts(const char *name_end)
{
    char state = *field(name_end, STATE_FIELD);
    const char *exit_code = field(name_end, EXIT_CODE_FIELD);
    struct process_facts facts = {state == 'T' || state == 't' ? PROCESS_STOPPED : PROCESS_RUNNING,
                                  strtoull(field(name_end, START_TIME_FIELD), NULL, 10),
                                  NO_WAIT_STATUS};
    /* A process whose first thread has ended looks like a zombie while the others run. */
    if ((state == 'Z' || state == 'X') && strtol(field(name_end, THREADS_FIELD), NULL, 10) <= 1) {
        facts.state = PROCESS_GONE;
        facts.wait_status = *exit_code ? (int)strtol(exit_code, NULL, 10) : NO_WAIT_STATUS;
    }
    return facts;
}

struct process_facts process_facts(struct process_id process)
{
    struct process_facts facts = {PROCESS_GONE, 0, NO_WAIT_STATUS};
    if (!process.pid || process.pid > INT32_MAX)
        return facts;
    SCOPED char *path = format_text("/proc/%" PRIu64 "/stat", process.pid);
    struct buffer line = {0};
    read_file(path, &line);
    buffer_append(&line, "", 1);
    const char *name_end = strrchr(line.bytes, ')');
    if (name_end) {
        struct process_facts found = parse_facts(name_end);
        if (!process.start_time || found.start_time == process.start_time)
            facts = found;
    } else if (kill((pid_t)process.pid, 0) == 0 || errno == EPERM) {
        facts.state = PROCESS_HIDDEN;
    }
    buffer_free(&line);
    return facts;
}

/* A folder has two links, and one for each folder in it. */
uint32_t own_thread_count(void)
{
    struct stat status;
    return stat("/proc/self/task", &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

static uint64_t mix_in_namespace(uint64_t hash, const char *kind)
{
    SCOPED char *path = format_text("/proc/self/ns/%s", kind);
    struct stat status;
    return hash_mix(hash, stat(path, &status) == 0 ? status.st_ino : 0);
}

uint64_t process_space(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct buffer boot = {0};
    read_file("/proc/sys/kernel/random/boot_id", &boot);
    uint64_t hash = hash_bytes(hash_text(0, host), boot.bytes, boot.size);
    buffer_free(&boot);
    return mix_in_namespace(mix_in_namespace(hash, "pid"), "time");
}

uint64_t node_identity(void)
{
    static const char *const kinds[] = {"ipc", "mnt", "net", "user"};
    uint64_t hash = hash_mix(process_space(), geteuid());
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        hash = mix_in_namespace(hash, kinds[i]);
    return hash;
}
