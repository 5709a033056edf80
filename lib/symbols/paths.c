#include "symbols/paths.h"

#include "base/memory.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

/* These two take over `path`. */
static char *descend(char *path, const char *name)
{
    bool bare = !*path || strcmp(path, "/") == 0;
    char *longer = format_text("%s%s%s", path, bare ? "" : "/", name);
    free(path);
    return longer;
}

static char *ascend(char *path)
{
    /* The parent of a link to a folder is the parent of its target. */
    struct stat status;
    char *target = NULL;
    if (*path == '/' && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        target = realpath(path, NULL);
    if (target) {
        free(path);
        path = target;
    }
    char *slash = strrchr(path, '/');
    if (!*path || strcmp(slash ? slash + 1 : path, "..") == 0)
        return descend(path, "..");
    path[!slash ? 0 : slash == path ? 1 : slash - path] = '\0';
    return path;
}

char *join_paths(const char *folder, const char *path)
{
    SCOPED char *whole =
        *path == '/' || !*folder ? copy_text(path) : format_text("%s/%s", folder, path);
    char *result = copy_text(*whole == '/' ? "/" : ""), *rest;
    for (char *name = strtok_r(whole, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
        if (strcmp(name, "..") == 0)
            result = ascend(result);
        else if (strcmp(name, ".") != 0)
            result = descend(result, name);
    return result;
}

char *real_folder_of(const char *path)
{
    SCOPED char *real = realpath(path, NULL);
    return copy_text(dirname(real));
}

bool path_ends_with(const char *path, const char *typed)
{
    SCOPED char *plain = join_paths("", typed);
    const char *tail = plain;
    while (strncmp(tail, "../", strlen("../")) == 0)
        tail += strlen("../");
    size_t size = strlen(path), tail_size = strlen(tail);
    return size >= tail_size && strcmp(path + size - tail_size, tail) == 0 &&
           (size == tail_size || path[size - tail_size - 1] == '/');
}
