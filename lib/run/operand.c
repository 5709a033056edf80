#include "run/operand.h"

#include "journal/store/folder.h"
#include "run/folder.h"
#include "run/links.h"
#include "settings/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

static char *latest_link(void)
{
    static struct settings settings;
    static bool are_read;
    if (!are_read)
        settings_read_environment(&settings, NULL);
    are_read = true;
    return settings.dir ? format_text("%s/" LATEST_LINK, settings.dir) : copy_text(LATEST_LINK);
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
        if (cause == ENOENT && journal_folder_exists(folder))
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

static bool is_anchor(const char *name)
{
    return fnmatch("*.otf2", name, 0) == 0;
}

static char *sole_anchor(const char *folder, size_t *count, struct error *error)
{
    DIR *entries = opendir(folder);
    char *anchor = NULL;
    *count = 0;
    if (!entries) {
        fail(error, "cannot read %s: %m", folder);
        return NULL;
    }
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_anchor(entry->d_name) && ++*count == 1)
            anchor = format_text("%s/%s", folder, entry->d_name);
    closedir(entries);
    if (*count == 1)
        return anchor;
    free(anchor);
    fail(error,
         *count ? "%s holds several OTF2 archives: name one's .otf2 file"
                : "%s holds no OTF2 archive: it has no .otf2 file",
         folder);
    return NULL;
}

char *find_anchor_file(const char *path, struct error *error)
{
    if (!is_folder(path))
        return copy_text(path);
    return folder_has(path, ARCHIVE_ANCHOR) ? format_text("%s/" ARCHIVE_ANCHOR, path)
                                            : sole_anchor(path, &(size_t){0}, error);
}

char *find_run_archive(const char *operand, struct error *error)
{
    char *folder = find_run_folder(operand, error), *anchor = NULL;
    if (folder && operand && is_anchor(operand))
        anchor = find_anchor_file(operand, error);
    else if (folder && journal_folder_exists(folder))
        anchor = find_run_file(folder, ARCHIVE_ANCHOR, error);
    else if (folder)
        anchor = find_anchor_file(folder, error);
    free(folder);
    return anchor;
}

enum operand_kind operand_kind(const char *operand)
{
    struct error ignored = {0};
    SCOPED char *folder = find_run_folder(operand, &ignored);
    bool exists = folder,
         in_run = exists && (folder_has(folder, PROFILE_FILE) || journal_folder_exists(folder));
    size_t anchors = 0;
    if (exists && !in_run)
        free(sole_anchor(operand, &anchors, &ignored));
    if (exists && !in_run && (anchors || is_anchor(operand)))
        return OPERAND_ARCHIVE;
    bool names_run = is_folder(operand) || fnmatch(ARCHIVE_NAME ".*", basename(operand), 0) == 0;
    return (in_run && names_run) || folder_has(operand, LATEST_LINK) ? OPERAND_RUN : OPERAND_OTHER;
}
