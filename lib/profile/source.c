#include "profile/source.h"

#include "base/files.h"
#include "profile/format.h"
#include "profile/reader.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

static const struct profile_rank *read_rank(void *reader, uint32_t rank, struct error *error)
{
    return profile_read_rank(reader, rank, error);
}

static void release(void *reader)
{
    profile_release(reader);
}

static const struct source_format profile_format = {.name = "profile",
                                                    .has_sites = true,
                                                    .has_bytes = true,
                                                    .is_complete = true,
                                                    .read_rank = read_rank,
                                                    .release = release};

/* Reads every rank once, so that damage is found whichever ranks a report is about. */
bool profile_source_open(struct profile_source *source, const char *path, struct error *error)
{
    struct profile_reader *reader = profile_open(path, error);
    if (!reader)
        return false;
    *source = (struct profile_source){.format = &profile_format,
                                      .path = copy_text(path),
                                      .job = profile_job(reader),
                                      .rank_count_is_known = true,
                                      .state = reader};
    ARRAY_EACH (text, &source->job->notes)
        notes_add(&source->notes, NOTE(NOTE_STORED, *text));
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

bool is_profile_file(const char *path)
{
    char magic[sizeof PROFILE_MAGIC - 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool has_magic = fd >= 0 && read_at(fd, magic, sizeof magic, 0) &&
                     memcmp(magic, PROFILE_MAGIC, sizeof magic) == 0;
    if (fd >= 0)
        close(fd);
    return has_magic || fnmatch("*.mpt", path, 0) == 0;
}

void source_close(struct profile_source *source)
{
    if (source->state)
        source->format->release(source->state);
    free(source->path);
    ARRAY_FREE(&source->ranks);
    ARRAY_FREE(&source->with_calls);
    notes_free(&source->coverage);
    notes_free(&source->notes);
}
