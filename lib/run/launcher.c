#include "run/launcher.h"

#include "base/files.h"
#include "base/map.h"

#include <dirent.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRACER_NAME "libmpitrace"

static const char *const rank_variables[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK",
                                             "SLURM_PROCID"};

/* NULL if there is none. */
static const char *rank_variable(void)
{
    for (size_t i = 0; i < COUNT_OF(rank_variables); i++)
        if (getenv(rank_variables[i]))
            return rank_variables[i];
    return NULL;
}

long launched_rank(void)
{
    const char *variable = rank_variable(), *rank = variable ? getenv(variable) : NULL;
    /* Slurm gives a batch script the rank 0 too, but no step. */
    if (!rank || (!strcmp(variable, "SLURM_PROCID") && !getenv("SLURM_STEP_ID")))
        return NO_RANK;
    return strtol(rank, NULL, 10);
}

bool launched_by_spawn(void)
{
    const char *spawned = getenv("PMI_SPAWNED");
    return getenv("OMPI_PARENT_PORT") || (spawned && strcmp(spawned, "0") != 0);
}

/* The mapping has the tracer's name in /proc, as the shared library has. */
void show_tracer_to_neighbours(void)
{
    int fd = memfd_create(TRACER_NAME, MFD_CLOEXEC);
    if (fd >= 0) {
        (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
        close(fd);
    }
}

/* Ends in two null bytes, and is otherwise empty if it cannot be read. */
static struct buffer read_about(long pid, const char *topic)
{
    SCOPED char *path = format_text("/proc/%ld/%s", pid, topic);
    struct buffer contents = {0};
    read_file(path, &contents);
    buffer_append(&contents, "\0", 2);
    return contents;
}

/* Empty if it is not set. The caller frees it. */
static char *variable_of(long pid, const char *name)
{
    struct buffer environment = read_about(pid, "environ");
    SCOPED char *prefix = format_text("%s=", name);
    const char *entry = environment.bytes;
    while (*entry && !has_prefix(entry, prefix))
        entry += strlen(entry) + 1;
    char *value = copy_text(*entry ? entry + strlen(prefix) : "");
    buffer_free(&environment);
    return value;
}

static long rank_of(long pid)
{
    SCOPED char *value = variable_of(pid, rank_variable());
    return *value ? strtol(value, NULL, 10) : NO_RANK;
}

static long parent_of(long pid)
{
    struct buffer status = read_about(pid, "status");
    const char *field = strstr(status.bytes, "\nPPid:");
    long parent = field ? strtol(field + strlen("\nPPid:"), NULL, 10) : 0;
    buffer_free(&status);
    return parent;
}

static long launched_size(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *size = getenv(names[i]);
        if (size)
            return strtol(size, NULL, 10);
    }
    return 0;
}

static bool is_launcher(long pid)
{
    static const char *const names[] = {"mpirun", "mpiexec",   "orterun",         "orted",
                                        "prte",   "pmi_proxy", "hydra_pmi_proxy", "slurmstepd"};
    struct buffer name = read_about(pid, "comm");
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        found |= has_prefix(name.bytes, names[i]);
    buffer_free(&name);
    return found;
}

static bool command_line_ends_with(long pid, const struct buffer *ending)
{
    struct buffer line = read_about(pid, "cmdline");
    bool ends = line.size >= ending->size &&
                !memcmp(line.bytes + line.size - ending->size, ending->bytes, ending->size);
    buffer_free(&line);
    return ends;
}

bool launched_in_parallel(const char *command, char **arguments)
{
    if (launched_rank() == NO_RANK || launched_size() < 2)
        return false;
    struct buffer words = {0};
    for (const char *word = command; word; word = *arguments++)
        buffer_append(&words, word, strlen(word) + 1);
    buffer_append(&words, "\0", 2);
    long pid = getppid();
    while (!is_launcher(pid) && command_line_ends_with(pid, &words))
        pid = parent_of(pid);
    buffer_free(&words);
    return is_launcher(pid);
}

/* Scripts may stand between a rank and its launcher. */
static long launcher_of(long pid, long rank)
{
    while (pid && rank_of(pid) == rank)
        pid = parent_of(pid);
    return pid;
}

/* One launcher may serve a job and those that it spawns. */
static bool is_in_this_job(long pid, long rank, long launcher)
{
    SCOPED char *job = variable_of(pid, "PMIX_NAMESPACE");
    const char *own_job = getenv("PMIX_NAMESPACE");
    return !strcmp(job, own_job ? own_job : "") && launcher_of(pid, rank) == launcher;
}

struct neighbour {
    bool has_mpi, has_tracer; /* in any of its processes */
};

long neighbour_without_tracer(void)
{
    long own_rank = launched_rank(), found = NO_RANK,
         launcher = own_rank == NO_RANK ? 0 : launcher_of(getpid(), own_rank);
    DIR *processes = launcher > 1 ? opendir("/proc") : NULL;
    if (!processes)
        return NO_RANK;
    struct map neighbours = MAP_OF(long, struct neighbour);
    for (struct dirent *entry; (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10), rank = pid ? rank_of(pid) : NO_RANK;
        if (rank == NO_RANK || !is_in_this_job(pid, rank, launcher))
            continue;
        struct buffer maps = read_about(pid, "maps");
        struct neighbour *neighbour = map_at(&neighbours, &rank, NULL);
        neighbour->has_mpi |= strstr(maps.bytes, "/libmpi") != NULL;
        neighbour->has_tracer |= strstr(maps.bytes, TRACER_NAME) != NULL;
        buffer_free(&maps);
    }
    closedir(processes);
    for (size_t i = 0; found == NO_RANK && i < neighbours.count; i++) {
        const struct neighbour *neighbour = map_value(&neighbours, i);
        if (neighbour->has_mpi && !neighbour->has_tracer)
            found = *(long *)map_key(&neighbours, i);
    }
    map_free(&neighbours);
    return found;
}
