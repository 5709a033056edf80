#include "run/folder.h"

#include "base/archive_names.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool folder_has(const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    free(path);
    return exists;
}

static char *latest_link(void)
{
    const char *parent = getenv("TRACE_DIR");
    while (parent && isspace((unsigned char)*parent))
        parent++;
    if (!parent || !*parent)
        return copy_text(LATEST_LINK);
    int size = (int)strlen(parent);
    while (isspace((unsigned char)parent[size - 1]))
        size--;
    return format_text("%.*s/" LATEST_LINK, size, parent);
}

static char *folder_of(const char *path, const char *advice, struct error *error)
{
    struct stat status;
    char *folder = stat(path, &status) == 0 ? realpath(path, NULL) : NULL;
    if (!folder) {
        fail(error, "cannot open %s: %m%s", path, advice);
    } else if (!S_ISDIR(status.st_mode)) {
        char *slash = strrchr(folder, '/');
        slash[slash == folder] = '\0';
    }
    return folder;
}

char *find_run_folder(const char *operand, struct error *error)
{
    char *link, *folder;
    if (operand) {
        folder = folder_of(operand, "", error);
        if (!folder || !folder_has(operand, LATEST_LINK))
            return folder;
        free(folder);
        link = format_text("%s/" LATEST_LINK, operand);
    } else {
        link = latest_link();
    }
    folder = folder_of(link, "; name a run folder, or trace a program with `mpitrace run`", error);
    free(link);
    return folder;
}

char *find_run_file(const char *operand, const char *name, struct error *error)
{
    char *folder = find_run_folder(operand, error);
    if (!folder)
        return NULL;
    char *path = format_text("%s/%s", folder, name);
    struct stat status;
    if (stat(path, &status) != 0) {
        int cause = errno;
        if (cause == ENOENT && folder_has(folder, JOURNAL_FOLDER))
            fail(error,
                 "%s has no %s: its job is still running, or died. `mpitrace status` shows where "
                 "the ranks are, and `mpitrace recover %s` makes the results",
                 folder, name, folder);
        else
            fail(error, "cannot open %s: %s", path, strerror(cause));
        free(path);
        path = NULL;
    }
    free(folder);
    return path;
}
