/* libFuzzer's entry to the profile reader. Link with lib/base and with lib/profile's format.c,
 * reader.c and totals.c. */
#include "base/files.h"
#include "profile/format.h"
#include "profile/reader.h"
#include "profile/totals.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_all(struct profile_reader *reader, struct error *error)
{
    const struct profile_job *job = profile_job(reader);
    struct totals totals = TOTALS(BY_FUNCTION | BY_SITE | BY_REGION | BY_BIN);
    for (uint32_t number = 0; number < job->rank_count; number++) {
        const struct profile_rank *rank = profile_read_rank(reader, number, error);
        if (rank)
            totals_add(&totals, rank);
    }
    for (enum profile_row_kind kind = ROW_CALL; kind <= ROW_MARKER; kind++) {
        total_list list = totals_list(&totals, kind, ORDER_BY_NAME, job);
        ARRAY_EACH (total, &list)
            if (!total_name(total, job) || !job->sites.items[total->key.site].file)
                abort();
        ARRAY_FREE(&list);
    }
    map_free(&totals.map);
}

static void try_file(const void *bytes, size_t size)
{
    int fd = memfd_create("profile", 0);
    if (fd < 0 || !write_at(fd, bytes, size, 0))
        abort();
    char *path = format_text("/proc/self/fd/%d", fd);
    struct error error = {0};
    struct profile_reader *reader = profile_open(path, &error);
    if (reader)
        read_all(reader, &error);
    if ((!reader || failed(&error)) && !strstr(error.text, path))
        abort();
    profile_release(reader);
    free(path);
    close(fd);
}

/* Checksums would stop nearly every input, so it is also tried as parts in valid frames. */
static struct buffer framed(struct cursor input)
{
    struct buffer file = {0};
    struct profile_header header = profile_header();
    buffer_append(&file, &header, sizeof header);
    for (uint32_t rank = 0; input.left; rank++) {
        struct cursor part = cursor_bytes(&input);
        struct profile_frame frame =
            profile_frame(input.left ? rank : PROFILE_JOB_OWNER, part.next, part.left);
        buffer_append(&file, &frame, sizeof frame);
        buffer_append(&file, part.next, part.left);
    }
    return file;
}

/* A valid job, so that the input is sure to be decoded as a rank. */
static struct buffer with_job(const void *rank_part, size_t size)
{
    const char *names[] = {"", "a", "a", "b"};
    struct frame sites[] = {{"a.c", "f", 1}, {"", "", 0}, {"a.c", "f", 1}};
    struct profile_job job = {.rank_count = 1,
                              .functions = {names, COUNT_OF(names), 0},
                              .regions = {names, COUNT_OF(names), 0},
                              .sites = {sites, COUNT_OF(sites), 0}};
    struct buffer parts = {0}, job_part = {0};
    profile_encode_job(&job, &job_part);
    buffer_put_bytes(&parts, rank_part, size);
    buffer_put_bytes(&parts, job_part.bytes, job_part.size);
    struct buffer file = framed(cursor_on(parts.bytes, parts.size));
    buffer_free(&parts);
    buffer_free(&job_part);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    try_file(bytes, size);
    struct buffer files[] = {framed(cursor_on(bytes, size)), with_job(bytes, size)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        try_file(files[i].bytes, files[i].size);
        buffer_free(&files[i]);
    }
    return 0;
}
