#include "run/operand.h"

#include "base/memory.h"
#include "journal/store/folder.h"
#include "run/folder.h"
#include "run/links.h"
#include "settings/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *default_parent(void)
{
    static struct settings settings;
    static bool are_read;
    if (!are_read)
        settings_read_environment(&settings, NULL);
    are_read = true;
    return settings.dir;
}

static char *path_in(const char *parent, const char *name)
{
    return parent ? format_text("%s/%s", parent, name) : copy_text(name);
}

static bool belongs_to(const char *path, uid_t *user)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    *user = exists ? status.st_uid : geteuid();
    return exists;
}

/* mpitrace-latest, unless that is another user's and this one has a link of their own. */
static char *users_latest_link(const char *parent)
{
    SCOPED char *name = user_link(), *own = path_in(parent, name);
    char *latest = path_in(parent, LATEST_LINK);
    uid_t owner, own_links_owner;
    if (!belongs_to(latest, &owner) || owner == geteuid())
        return latest;
    if (belongs_to(own, &own_links_owner) && own_links_owner == geteuid()) {
        free(latest);
        return copy_text(own);
    }
    const struct passwd *user = getpwuid(owner);
    SCOPED char *who = user ? copy_text(user->pw_name) : format_text("%u", owner);
    say("%s is a run of user %s, not one of yours", latest, who);
    return latest;
}

/* A folder that the user has named may well hold only the runs of earlier jobs. */
static char *latest_link(const char *parent, bool is_named, struct error *error)
{
    SCOPED char *name = batch_job_link(), *job = batch_job_id();
    if (!name)
        return users_latest_link(parent);
    if (folder_has(parent ? parent : ".", name))
        return path_in(parent, name);
    SCOPED char *latest = path_in(parent, LATEST_LINK),
                *text = format_text("batch job %s has made no run in %s", job,
                                    parent ? parent : "this folder");
    if (!is_named) {
        fail(error, "%s; for another job's run, name its folder or %s", text, latest);
        return NULL;
    }
    say("%s, so this is another job's", text);
    return users_latest_link(parent);
}

static bool leads_to_no_run(const char *path)
{
    char target[sizeof NO_RUN + 1] = "";
    return readlink(path, target, sizeof target - 1) > 0 && !strcmp(target, NO_RUN);
}

static char *folder_of(const char *path, const char *advice, struct error *error)
{
    struct stat status;
    char *folder = stat(path, &status) == 0 ? realpath(path, NULL) : NULL;
    int cause = errno;
    if (!folder && leads_to_no_run(path)) {
        fail(error, "the latest run recorded nothing; name an earlier run's folder");
    } else if (!folder) {
        fail(error, "cannot open %s: %s%s", path, strerror(cause), advice);
    } else if (!S_ISDIR(status.st_mode)) {
        char *slash = strrchr(folder, '/');
        slash[slash == folder] = '\0';
    }
    return folder;
}

char *find_run_folder(const char *operand, struct error *error)
{
    if (operand && !folder_has(operand, LATEST_LINK))
        return folder_of(operand, "", error);
    SCOPED char *link = latest_link(operand ? operand : default_parent(), operand, error);
    /* A network file system may remember where the link led before the last job, until it changes
     * something of the link's itself. */
    if (link)
        utimensat(AT_FDCWD, link,
                  (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}},
                  AT_SYMLINK_NOFOLLOW);
    return link ? folder_of(link, "; name a run folder, or trace a program with `mpitrace run`",
                            error)
                : NULL;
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
    if (folder_has(operand, LATEST_LINK))
        return OPERAND_RUN;
    struct error ignored = {0};
    SCOPED char *folder = folder_of(operand, "", &ignored);
    bool exists = folder,
         in_run = exists && (folder_has(folder, PROFILE_FILE) || journal_folder_exists(folder));
    size_t anchors = 0;
    if (exists && !in_run)
        free(sole_anchor(operand, &anchors, &ignored));
    if (exists && !in_run && (anchors || is_anchor(operand)))
        return OPERAND_ARCHIVE;
    bool names_run = is_folder(operand) || fnmatch(ARCHIVE_NAME ".*", basename(operand), 0) == 0;
    return in_run && names_run ? OPERAND_RUN : OPERAND_OTHER;
}
