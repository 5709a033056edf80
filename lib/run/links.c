#include "run/links.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static DIR *open_parent(const char *folder)
{
    SCOPED char *parent = format_text("%s/..", folder);
    return opendir(parent);
}

/* Empty if the name is not a link. */
static const char *target_of(DIR *parent, const char *name, char target[PATH_MAX])
{
    ssize_t size = readlinkat(dirfd(parent), name, target, PATH_MAX - 1);
    target[size > 0 ? size : 0] = '\0';
    return target;
}

char *batch_job_id(void)
{
    /* Slurm and PBS give each task of an array an id of its own. Only Grid Engine sets its task's
     * variable in every job, and that tells its JOB_ID from anyone else's. */
    static const struct {
        const char *job, *task;
        bool needs_task;
    } systems[] = {{"SLURM_JOB_ID", NULL, false},
                   {"PBS_JOBID", NULL, false},
                   {"LSB_JOBID", "LSB_JOBINDEX", false},
                   {"JOB_ID", "SGE_TASK_ID", true}};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        const char *job = getenv(systems[i].job),
                   *task = systems[i].task ? getenv(systems[i].task) : NULL;
        if (!job || !job[0] || (systems[i].needs_task && !task))
            continue;
        char *id = task ? format_text("%.100s.%.20s", job, task) : format_text("%.100s", job);
        for (char *slash; (slash = strchr(id, '/'));)
            *slash = '_';
        return id;
    }
    return NULL;
}

char *user_link(void)
{
    return format_text("." LATEST_LINK "-%u", geteuid());
}

char *batch_job_link(void)
{
    SCOPED char *id = batch_job_id(), *of_user = user_link();
    return id ? format_text("%s-%s", of_user, id) : NULL;
}

/* False with the cause in errno: EEXIST if the name is taken, and not by a link of mpitrace's. */
static bool point(DIR *parent, const char *link, const char *name)
{
    char target[PATH_MAX];
    int fd = dirfd(parent);
    if (symlinkat(name, fd, link) == 0)
        return true;
    if (!has_prefix(target_of(parent, link, target), RUN_PREFIX)) {
        errno = faccessat(fd, link, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ? EEXIST : EPERM;
        return false;
    }
    /* By renaming, so that there is a link at every moment. */
    SCOPED char *draft = format_text(".%s.%" PRId64 ".link", name, clock_wall_ns());
    if (symlinkat(name, fd, draft) != 0)
        return false;
    if (renameat(fd, draft, fd, link) == 0)
        return true;
    unlinkat(fd, draft, 0);
    errno = EPERM;
    return false;
}

static bool has_entry(DIR *parent, const char *name, struct stat *status)
{
    return fstatat(dirfd(parent), name, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static void point_user_link(DIR *parent, const char *name)
{
    SCOPED char *link = user_link();
    struct stat status;
    if (has_entry(parent, link, &status) ||
        (has_entry(parent, LATEST_LINK, &status) && status.st_uid != geteuid()))
        point(parent, link, name);
}

/* Each batch job has a run, so only with more links than runs is it worth following them all. */
static void unlink_jobs_without_run(DIR *parent)
{
    SCOPED char *of_user = user_link(), *prefix = format_text("%s-", of_user);
    long surplus = 0;
    for (const struct dirent *entry; (entry = readdir(parent));)
        surplus += has_prefix(entry->d_name, prefix) - (has_prefix(entry->d_name, RUN_PREFIX) &&
                                                        strcmp(entry->d_name, LATEST_LINK) != 0);
    rewinddir(parent);
    char target[PATH_MAX];
    struct stat status;
    for (const struct dirent *entry; surplus > 0 && (entry = readdir(parent));)
        if (has_prefix(entry->d_name, prefix) &&
            has_prefix(target_of(parent, entry->d_name, target), RUN_PREFIX) &&
            !has_entry(parent, target, &status) && errno == ENOENT)
            unlinkat(dirfd(parent), entry->d_name, 0);
}

void link_latest_run(const char *folder)
{
    DIR *parent = open_parent(folder);
    if (!parent)
        return;
    const char *name = basename(folder);
    SCOPED char *job_link = batch_job_link();
    struct stat status;
    if (job_link)
        point(parent, job_link, name);
    point_user_link(parent, name);
    if (!point(parent, LATEST_LINK, name)) {
        bool is_foreign = errno == EEXIST;
        if (has_entry(parent, LATEST_LINK, &status))
            say(LATEST_LINK " %s, and is left alone; this run is in %s",
                is_foreign ? "is not a link of mpitrace's" : "cannot be replaced by this user",
                name);
        point_user_link(parent, name);
    }
    unlink_jobs_without_run(parent);
    closedir(parent);
}

static void unlink_files(DIR *parent, const char *prefix)
{
    char target[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (has_prefix(entry->d_name, prefix) &&
            has_prefix(target_of(parent, entry->d_name, target), RUN_PREFIX) &&
            !strcmp(basename(target), entry->d_name))
            unlinkat(dirfd(parent), entry->d_name, 0);
}

/* On a full disk a link cannot be made, but it can be removed. */
static void point_at_no_run(DIR *parent, const char *link)
{
    char target[PATH_MAX];
    if (has_prefix(target_of(parent, link, target), RUN_PREFIX) && strcmp(target, NO_RUN) != 0 &&
        !point(parent, link, NO_RUN))
        unlinkat(dirfd(parent), link, 0);
}

void link_no_run(const char *parent_path, const char *prefix)
{
    DIR *parent = opendir(parent_path ? parent_path : ".");
    if (!parent)
        return;
    SCOPED char *job_link = batch_job_link();
    if (job_link)
        point_at_no_run(parent, job_link);
    point_user_link(parent, NO_RUN);
    point_at_no_run(parent, LATEST_LINK);
    unlink_files(parent, prefix);
    closedir(parent);
}

void link_run_files(const char *folder, const char *prefix)
{
    DIR *parent = open_parent(folder), *entries = opendir(folder);
    char target[PATH_MAX];
    bool latest =
        parent && entries && !strcmp(target_of(parent, LATEST_LINK, target), basename(folder));
    if (latest)
        unlink_run_files(folder, prefix);
    for (const struct dirent *entry; latest && (entry = readdir(entries));) {
        if (!has_prefix(entry->d_name, prefix))
            continue;
        SCOPED char *path = format_text("%s/%s", basename(folder), entry->d_name);
        if (symlinkat(path, dirfd(parent), entry->d_name) != 0 && errno == EEXIST &&
            strcmp(target_of(parent, entry->d_name, target), path) != 0)
            say("%s is not a link of mpitrace's, and is left alone; this run's is %s",
                entry->d_name, path);
    }
    if (parent)
        closedir(parent);
    if (entries)
        closedir(entries);
}

void unlink_run_files(const char *folder, const char *prefix)
{
    DIR *parent = open_parent(folder);
    if (!parent)
        return;
    unlink_files(parent, prefix);
    closedir(parent);
}

void unlink_meeting_link(const char *folder)
{
    DIR *parent = open_parent(folder);
    if (!parent)
        return;
    char target[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (has_prefix(entry->d_name, MEETING_PREFIX) &&
            !strcmp(target_of(parent, entry->d_name, target), basename(folder)))
            unlinkat(dirfd(parent), entry->d_name, 0);
    closedir(parent);
}
