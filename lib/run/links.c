#include "run/links.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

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

void link_latest_run(const char *folder)
{
    DIR *parent = open_parent(folder);
    if (!parent)
        return;
    char target[PATH_MAX];
    const char *name = basename(folder);
    int fd = dirfd(parent);
    if (symlinkat(name, fd, LATEST_LINK) != 0 && errno == EEXIST) {
        /* By renaming, so that there is a link at every moment. */
        SCOPED char *draft = format_text(".%s.link", name);
        if (!starts_with(target_of(parent, LATEST_LINK, target), RUN_PREFIX))
            say(LATEST_LINK " is not a link of mpitrace's, and is left alone; this run is in %s",
                name);
        else if (symlinkat(name, fd, draft) == 0 && renameat(fd, draft, fd, LATEST_LINK) != 0)
            unlinkat(fd, draft, 0);
    }
    closedir(parent);
}

void link_run_files(const char *folder, const char *prefix)
{
    DIR *parent = open_parent(folder), *entries = opendir(folder);
    char target[PATH_MAX];
    bool latest =
        parent && entries && !strcmp(target_of(parent, LATEST_LINK, target), basename(folder));
    for (const struct dirent *entry; latest && (entry = readdir(entries));) {
        if (!starts_with(entry->d_name, prefix))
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
    char target[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (starts_with(entry->d_name, prefix) &&
            starts_with(target_of(parent, entry->d_name, target), RUN_PREFIX) &&
            !strcmp(basename(target), entry->d_name))
            unlinkat(dirfd(parent), entry->d_name, 0);
    closedir(parent);
}

void unlink_meeting_link(const char *folder)
{
    DIR *parent = open_parent(folder);
    if (!parent)
        return;
    char target[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (starts_with(entry->d_name, MEETING_PREFIX) &&
            !strcmp(target_of(parent, entry->d_name, target), basename(folder)))
            unlinkat(dirfd(parent), entry->d_name, 0);
    closedir(parent);
}
