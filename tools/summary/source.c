#include "tools/summary/source.h"

#include "base/archive_names.h"
#include "base/files.h"
#include "profile/format.h"
#include "profile/reader.h"
#include "run/folder.h"
#include "run/links.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

const char *const source_kind_names[] = {
    [SOURCE_PROFILE] = "profile", [SOURCE_TEXT] = "text", [SOURCE_ARCHIVE] = "archive"};

static const struct profile_rank *read_rank(void *reader, uint32_t rank, struct error *error)
{
    return profile_read_rank(reader, rank, error);
}

static void release(void *reader)
{
    profile_release(reader);
}

/* Reads every rank once, so that damage is found whichever ranks a report is about. */
static bool open_profile(struct source *source, const char *path, struct error *error)
{
    struct profile_reader *reader = profile_open(path, error);
    if (!reader)
        return false;
    *source = (struct source){.kind = SOURCE_PROFILE,
                              .path = copy_text(path),
                              .job = profile_job(reader),
                              .rank_count_is_known = true,
                              .read_rank = read_rank,
                              .release = release,
                              .state = reader};
    for (uint32_t number = 0; number < source->job->rank_count; number++) {
        const struct profile_rank *rank = profile_read_rank(reader, number, error);
        if (!rank)
            return false;
        rank_list_add(&source->ranks, number, number);
        if (rank->ending != ENDING_ABSENT)
            rank_list_add(&source->with_calls, number, number);
    }
    return true;
}

static bool is_profile_file(const char *path)
{
    char magic[sizeof PROFILE_MAGIC - 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool has_magic = fd >= 0 && read_at(fd, magic, sizeof magic, 0) &&
                     memcmp(magic, PROFILE_MAGIC, sizeof magic) == 0;
    if (fd >= 0)
        close(fd);
    return has_magic || fnmatch("*.mpt", path, 0) == 0;
}

static bool means_run_folder(const char *path)
{
    /* Other text files may have been put beside a run's own. */
    if (!folder_has(path, ".") && fnmatch(ARCHIVE_NAME ".*", basename(path), 0) != 0)
        return false;
    char *folder = find_run_folder(path, &(struct error){0});
    bool is_run =
        folder_has(path, LATEST_LINK) ||
        (folder && (folder_has(folder, PROFILE_FILE) || folder_has(folder, JOURNAL_FOLDER)));
    free(folder);
    return is_run;
}

bool source_open(struct source *source, char *const *paths, struct error *error)
{
    *source = (struct source){0};
    if (paths[0] && !paths[1] && is_profile_file(paths[0]))
        return open_profile(source, paths[0], error);
    if (paths[0] && (paths[1] || !means_run_folder(paths[0])))
        return text_source_open(source, paths, error);
    char *path = find_run_file(paths[0], PROFILE_FILE, error);
    bool opened = path && open_profile(source, path, error);
    free(path);
    return opened;
}

void source_close(struct source *source)
{
    if (source->state)
        source->release(source->state);
    free(source->path);
    ARRAY_FREE(&source->ranks);
    ARRAY_FREE(&source->with_calls);
}
