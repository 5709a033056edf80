#include "run/new_folder.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "journal/read/ranks.h"
#include "journal/store/folder.h"
#include "run/links.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Ranks leave MPI_Init together, so an older link is from a job that had the same name. */
enum { MEETING_SECONDS = 120, MAX_ATTEMPTS = 10000 };

static char *absolute_parent(const char *parent, struct error *error)
{
    parent = parent ? parent : ".";
    char *absolute = make_folders(parent) ? realpath(parent, NULL) : NULL;
    if (!absolute)
        fail(error, "cannot create %s: %m", parent);
    return absolute;
}

static char *name_stem(const char *parent)
{
    char program[48], date[32];
    snprintf(program, sizeof program, "%s", program_invocation_short_name);
    for (char *letter = program; *letter; letter++)
        if (!strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-", *letter))
            *letter = '_';
    struct tm now;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    return format_text("%s/" RUN_PREFIX "%s-%s", parent, program, date);
}

static char *make_in(const char *parent, struct error *error)
{
    char *stem = name_stem(parent), *path = copy_text(stem);
    bool made;
    for (int attempt = 2;
         !(made = mkdir(path, 0777) == 0) && errno == EEXIST && attempt < MAX_ATTEMPTS; attempt++) {
        free(path);
        path = format_text("%s-%d", stem, attempt);
    }
    if (!made || !journal_folder_make(path)) {
        fail(error, "cannot make a run folder in %s: %m", parent);
        if (made)
            rmdir(path);
        free(path);
        path = NULL;
    }
    free(stem);
    return path;
}

struct run_folder make_run_folder(const char *parent, struct error *error)
{
    char *absolute = absolute_parent(parent, error),
         *path = absolute ? make_in(absolute, error) : NULL;
    free(absolute);
    return (struct run_folder){path, path != NULL, NULL};
}

/* MPICH's launcher names no job, but starts its proxy on each node with one control port. */
static uint64_t mix_in_proxy(uint64_t hash, const char *socket_number)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (getsockopt((int)strtol(socket_number, NULL, 10), SOL_SOCKET, SO_PEERCRED, &proxy, &size) !=
        0)
        return hash;
    SCOPED char *path = format_text("/proc/%d/cmdline", proxy.pid);
    struct buffer words = {0};
    read_file(path, &words);
    buffer_append(&words, "\0", 2);
    for (const char *word = words.bytes; *word; word += strlen(word) + 1)
        if (!strcmp(word, "--control-port") || !strcmp(word, "--pgid"))
            hash = hash_text(hash, word + strlen(word) + 1);
    buffer_free(&words);
    return hash;
}

static uint64_t job_key(void)
{
    static const char *const names[] = {"PMIX_NAMESPACE",
                                        "OMPI_MCA_orte_precondition_transports",
                                        "OMPI_MCA_ess_base_jobid",
                                        "SLURM_JOB_ID",
                                        "SLURM_STEP_ID",
                                        "PALS_APID",
                                        "PMI_JOBID",
                                        "PBS_JOBID",
                                        "LSB_JOBID"};
    /* A step of Slurm's may be only one of the daemons of an mpirun. Open MPI 4's namespace has 16
     * bits that tell jobs apart, but it gives each job a random key too. */
    size_t count = getenv(names[0]) ? 2 : COUNT_OF(names);
    uint64_t hash = getuid();
    for (size_t i = 0; i < count; i++) {
        const char *value = getenv(names[i]);
        hash = hash_text(hash, value ? value : "");
    }
    const char *proxy_socket = getenv("PMI_FD");
    return proxy_socket ? mix_in_proxy(hash, proxy_socket) : hash;
}

/* The folder that a link leads to, if this rank belongs there. */
static char *follow(const char *link, uint32_t rank)
{
    struct stat status;
    if (lstat(link, &status) != 0 || labs(time(NULL) - status.st_mtime) > MEETING_SECONDS)
        return NULL;
    return journal_is_vacant(link, rank) ? realpath(link, NULL) : NULL;
}

/* Every rank that finds no link makes a folder, and all but the one whose link is first give theirs
 * up. */
static struct run_folder meet_at(const char *parent, char *link, uint32_t rank, struct error *error)
{
    struct stat status;
    char *own = lstat(link, &status) != 0 ? make_in(parent, error) : NULL;
    if (own && symlink(strrchr(own, '/') + 1, link) == 0)
        return (struct run_folder){own, true, link};
    if (own && errno != EEXIST)
        fail(error, "cannot make a link in %s: %m", parent);
    if (own)
        remove_tree(own);
    struct run_folder found = {.path = follow(link, rank)};
    free(own);
    free(link);
    return found;
}

struct run_folder meet_in_run_folder(const char *parent, uint32_t rank, struct error *error)
{
    struct run_folder found = {0};
    SCOPED char *absolute = absolute_parent(parent, error);
    uint64_t key = job_key();
    for (int attempt = 0; !found.path && !failed(error); attempt++)
        found = meet_at(
            absolute, format_text("%s/" MEETING_PREFIX "%016" PRIx64 "-%d", absolute, key, attempt),
            rank, error);
    return found;
}
