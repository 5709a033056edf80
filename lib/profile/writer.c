#include "profile/writer.h"

#include "base/draft.h"
#include "base/map.h"
#include "profile/format.h"

#include <inttypes.h>

struct profile_writer {
    struct draft file;
    struct map ranks_seen;
};

static void append_part(struct draft *file, uint32_t owner, const void *part, size_t size)
{
    if (size > PROFILE_MAX_PART_BYTES) {
        fail(&file->error, "cannot write %s: a part of it would exceed 1 GiB", file->path);
        return;
    }
    struct profile_frame frame = profile_frame(owner, part, size);
    draft_append(file, &frame, sizeof frame);
    draft_append(file, part, size);
}

struct profile_writer *profile_create(const char *path, struct error *error)
{
    struct profile_writer *writer = allocate(1, sizeof *writer);
    draft_begin(&writer->file, path);
    if (failed(&writer->file.error)) {
        draft_finish(&writer->file, error);
        free(writer);
        return NULL;
    }
    writer->ranks_seen = (struct map)MAP_OF(uint32_t, bool);
    struct profile_header header = profile_header();
    draft_append(&writer->file, &header, sizeof header);
    return writer;
}

void profile_append(struct profile_writer *writer, const void *encoded_rank, size_t size)
{
    struct cursor part = cursor_on(encoded_rank, size);
    uint32_t rank = cursor_number(&part);
    bool is_new;
    map_at(&writer->ranks_seen, &rank, &is_new);
    if (part.failed || !is_new)
        fail(&writer->file.error, "cannot write %s: a rank's part is empty or repeated",
             writer->file.path);
    append_part(&writer->file, rank, encoded_rank, size);
}

bool profile_close(struct profile_writer *writer, const struct profile_job *job,
                   struct error *error)
{
    struct buffer part = {0};
    for (uint32_t rank = 0; rank < job->rank_count; rank++) {
        if (map_find(&writer->ranks_seen, &rank))
            continue;
        profile_encode_rank(&(struct profile_rank){.rank = rank, .ending = ENDING_ABSENT}, &part);
        profile_append(writer, part.bytes, part.size);
        part.size = 0;
    }
    if (writer->ranks_seen.count != job->rank_count)
        fail(&writer->file.error, "cannot write %s: a rank is not among the job's %" PRIu32,
             writer->file.path, job->rank_count);
    profile_encode_job(job, &part);
    append_part(&writer->file, PROFILE_JOB_OWNER, part.bytes, part.size);
    bool whole = draft_finish(&writer->file, error);
    buffer_free(&part);
    map_free(&writer->ranks_seen);
    free(writer);
    return whole;
}
