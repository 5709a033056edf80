#include "profile/reader.h"

#include "base/files.h"
#include "base/names.h"
#include "profile/format.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

struct stored_part {
    struct profile_frame frame;
    off_t offset;
};

/* For each entry of one of the job's lists, the index of the first that equals it. */
struct firsts {
    struct names seen;
    ARRAY(uint32_t) of_name, of_entry;
};

struct profile_reader {
    char *path;
    int fd;
    ARRAY(struct stored_part) parts; /* by rank, then the job's */
    char *job_bytes, *rank_bytes;
    struct profile_job job;
    struct profile_rank rank;
    struct firsts functions, regions, sites;
};

static bool damaged(const struct profile_reader *reader, const char *what, struct error *error)
{
    return fail(error, "%s is damaged: %s", reader->path, what);
}

static bool cut(const struct profile_reader *reader, struct error *error)
{
    return fail(error, "%s is cut short or damaged: it ends before its last part", reader->path);
}

static bool read_bytes(const struct profile_reader *reader, void *bytes, size_t size, off_t offset,
                       struct error *error)
{
    return read_at(reader->fd, bytes, size, offset) ||
           fail(error, "cannot read %s: %m", reader->path);
}

static bool check_header(const struct profile_reader *reader, off_t file_size, struct error *error)
{
    struct profile_header header = profile_header();
    size_t size = file_size < (off_t)sizeof header ? (size_t)file_size : sizeof header;
    if (!read_bytes(reader, &header, size, 0, error))
        return false;
    if (memcmp(header.magic, PROFILE_MAGIC, sizeof header.magic) != 0)
        return fail(error, "%s is not a profile of mpitrace", reader->path);
    uint32_t version = le32toh(header.version);
    if (version > PROFILE_VERSION)
        return fail(error,
                    "%s has format version %" PRIu32 " and needs a newer mpitrace; this one "
                    "reads version %d",
                    reader->path, version, PROFILE_VERSION);
    return version || damaged(reader, "it has no version", error);
}

static int by_owner(const void *a, const void *b)
{
    return ORDER(le32toh(((const struct stored_part *)a)->frame.owner),
                 le32toh(((const struct stored_part *)b)->frame.owner));
}

static bool find_parts(struct profile_reader *reader, off_t file_size, struct error *error)
{
    off_t offset = sizeof(struct profile_header);
    struct profile_frame frame;
    do {
        if (file_size - offset < (off_t)sizeof frame)
            return cut(reader, error);
        if (!read_bytes(reader, &frame, sizeof frame, offset, error))
            return false;
        offset += sizeof frame;
        *ARRAY_PUSH(&reader->parts) = (struct stored_part){frame, offset};
        uint32_t size = le32toh(frame.size_bytes);
        if (!size || size > PROFILE_MAX_PART_BYTES)
            return damaged(reader, "a part has an impossible size", error);
        offset += size;
    } while (le32toh(frame.owner) != PROFILE_JOB_OWNER);
    if (offset > file_size)
        return cut(reader, error);
    if (offset < file_size)
        return damaged(reader, "something follows its last part", error);
    ARRAY_SORT(&reader->parts, by_owner);
    for (size_t rank = 0; rank + 1 < reader->parts.count; rank++)
        if (le32toh(reader->parts.items[rank].frame.owner) != rank)
            return damaged(reader, "a rank is missing or repeated", error);
    return true;
}

static bool load_part(const struct profile_reader *reader, size_t index, char **bytes,
                      struct cursor *cursor, struct error *error)
{
    const struct stored_part *part = &reader->parts.items[index];
    size_t size = le32toh(part->frame.size_bytes);
    *bytes = reallocate(*bytes, size, 1);
    *cursor = cursor_on(*bytes, size);
    return read_bytes(reader, *bytes, size, part->offset, error) &&
           (profile_frame(0, *bytes, size).checksum == part->frame.checksum ||
            damaged(reader, "a checksum is wrong", error));
}

static void add_entry(struct firsts *firsts, const void *bytes, size_t size)
{
    uint32_t name = names_add(&firsts->seen, bytes, size);
    if (name == firsts->of_name.count)
        *ARRAY_PUSH(&firsts->of_name) = firsts->of_entry.count;
    *ARRAY_PUSH(&firsts->of_entry) = firsts->of_name.items[name];
}

static void free_firsts(struct firsts *firsts)
{
    names_free(&firsts->seen);
    ARRAY_FREE(&firsts->of_name);
    ARRAY_FREE(&firsts->of_entry);
}

static bool load_job(struct profile_reader *reader, struct error *error)
{
    struct profile_job *job = &reader->job;
    struct cursor part;
    if (!load_part(reader, reader->parts.count - 1, &reader->job_bytes, &part, error))
        return false;
    if (!profile_decode_job(part, job) || job->rank_count != reader->parts.count - 1)
        return damaged(reader, "the job's part is not valid", error);
    ARRAY_EACH (name, &job->functions)
        add_entry(&reader->functions, *name, strlen(*name));
    ARRAY_EACH (name, &job->regions)
        add_entry(&reader->regions, *name, strlen(*name));
    struct buffer key = {0};
    ARRAY_EACH (site, &job->sites) {
        key.size = 0;
        buffer_put_text(&key, site->file);
        buffer_put_text(&key, site->function);
        buffer_put_number(&key, site->line);
        buffer_put_number(&key, site->last_line);
        struct path_link link = path_link_of(&job->links, site - job->sites.items);
        buffer_put_number(&key, link.caller);
        buffer_put_number(&key, link.is_cut);
        buffer_put_text(&key, link.object);
        add_entry(&reader->sites, key.bytes, key.size);
    }
    buffer_free(&key);
    return true;
}

struct profile_reader *profile_open(const char *path, struct error *error)
{
    struct profile_reader *reader = allocate(1, sizeof *reader);
    reader->path = copy_text(path);
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0)
        fail(error, "cannot open %s: %m", path);
    else if (!S_ISREG(status.st_mode))
        fail(error, "%s is not a regular file", path);
    else if (check_header(reader, status.st_size, error) &&
             find_parts(reader, status.st_size, error) && load_job(reader, error))
        return reader;
    profile_release(reader);
    return NULL;
}

const struct profile_job *profile_job(const struct profile_reader *reader)
{
    return &reader->job;
}

const struct profile_rank *profile_read_rank(struct profile_reader *reader, uint32_t rank,
                                             struct error *error)
{
    struct cursor part;
    if (!load_part(reader, rank, &reader->rank_bytes, &part, error))
        return NULL;
    if (!profile_decode_rank(part, &reader->job, &reader->rank) || reader->rank.rank != rank) {
        fail(error, "%s is damaged: the part of rank %" PRIu32 " is not valid", reader->path, rank);
        return NULL;
    }
    ARRAY_EACH (row, &reader->rank.rows) {
        if (row->kind == ROW_CALL)
            row->function = reader->functions.of_entry.items[row->function];
        row->region = reader->regions.of_entry.items[row->region];
        row->site = reader->sites.of_entry.items[row->site];
    }
    return &reader->rank;
}

void profile_release(struct profile_reader *reader)
{
    if (!reader)
        return;
    if (reader->fd >= 0)
        close(reader->fd);
    free_firsts(&reader->functions);
    free_firsts(&reader->regions);
    free_firsts(&reader->sites);
    profile_job_free(&reader->job);
    ARRAY_FREE(&reader->rank.rows);
    ARRAY_FREE(&reader->rank.peers);
    ARRAY_FREE(&reader->rank.files);
    ARRAY_FREE(&reader->parts);
    free(reader->job_bytes);
    free(reader->rank_bytes);
    free(reader->path);
    free(reader);
}
