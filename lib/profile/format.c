#include "profile/format.h"

#include "base/names.h"
#include "profile/writer.h"

#include <endian.h>
#include <stddef.h>

/* In the file's order. */
static const size_t rank_counters[] = {
    offsetof(struct profile_rank, elapsed_ns),
    offsetof(struct profile_rank, mpi_ns),
    offsetof(struct profile_rank, traced_calls),
    offsetof(struct profile_rank, dropped_calls),
    offsetof(struct profile_rank, unfinished_calls),
    offsetof(struct profile_rank, paired_messages),
    offsetof(struct profile_rank, outside_messages),
    offsetof(struct profile_rank, ambiguous_messages),
};

static uint32_t crc32_of(const unsigned char *bytes, size_t size)
{
    uint32_t table[16];
    for (uint32_t nibble = 0; nibble < COUNT_OF(table); nibble++) {
        table[nibble] = nibble;
        for (int bit = 0; bit < 4; bit++)
            table[nibble] = table[nibble] >> 1 ^ (table[nibble] & 1 ? 0xedb88320 : 0);
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

struct profile_header profile_header(void)
{
    struct profile_header header = {.version = htole32(PROFILE_VERSION)};
    memcpy(header.magic, PROFILE_MAGIC, sizeof header.magic);
    return header;
}

struct profile_frame profile_frame(uint32_t owner, const void *part, size_t size)
{
    return (struct profile_frame){htole32(owner), htole32(size), htole32(crc32_of(part, size))};
}

static void put_text(struct buffer *encoded, const char *text)
{
    buffer_put_text(encoded, text ? text : "");
}

static void put_texts(struct buffer *encoded, const profile_texts *texts)
{
    buffer_put_number(encoded, texts->count);
    ARRAY_EACH (text, texts)
        put_text(encoded, *text);
}

static void take_texts(struct cursor *part, profile_texts *texts)
{
    for (size_t left = cursor_count(part); left && !part->failed; left--)
        *ARRAY_PUSH(texts) = cursor_text(part);
}

static uint64_t take_below(struct cursor *part, uint64_t limit)
{
    uint64_t number = cursor_number(part);
    if (number >= limit)
        cursor_fail(part);
    return number;
}

enum link_flags { LINK_LIBRARY = 1, LINK_CUT = 2, LINK_FLAGS_END = 4 };

static void put_links(struct buffer *encoded, const struct path_links *links)
{
    struct names objects = {0};
    ARRAY_EACH (link, &links->list)
        names_add_text(&objects, link->object);
    buffer_put_number(encoded, objects.list.count);
    ARRAY_EACH (object, &objects.list)
        put_text(encoded, object->bytes);
    ARRAY_EACH (link, &links->list) {
        buffer_put_number(encoded, link->caller == NO_CALLER ? 0 : link->caller + 1);
        buffer_put_number(encoded, names_add_text(&objects, link->object));
        buffer_put_number(encoded, link->is_library * LINK_LIBRARY | link->is_cut * LINK_CUT);
    }
    names_free(&objects);
}

static void take_links(struct cursor *part, struct profile_job *job)
{
    profile_texts objects = {0};
    take_texts(part, &objects);
    for (size_t i = 0; i < job->sites.count; i++) {
        uint32_t caller = take_below(part, i + 1), object = take_below(part, objects.count);
        uint64_t flags = take_below(part, LINK_FLAGS_END);
        if (part->failed || !objects.count)
            break;
        *ARRAY_PUSH(&job->links.list) =
            (struct path_link){caller ? caller - 1 : NO_CALLER, objects.items[object],
                               flags & LINK_LIBRARY, flags & LINK_CUT};
    }
    ARRAY_FREE(&objects);
}

void profile_encode_job(const struct profile_job *job, struct buffer *encoded)
{
    put_text(encoded, job->program);
    buffer_put_number(encoded, job->rank_count);
    buffer_put_number(encoded, job->start_ns);
    buffer_put_number(encoded, job->recovered);
    put_texts(encoded, &job->functions);
    put_texts(encoded, &job->regions);
    buffer_put_number(encoded, job->sites.count);
    ARRAY_EACH (site, &job->sites) {
        put_text(encoded, site->file);
        put_text(encoded, site->function);
        buffer_put_number(encoded, site->line);
    }
    put_texts(encoded, &job->notes);
    ARRAY_EACH (site, &job->sites)
        buffer_put_number(encoded, site->last_line);
    if (job->links.list.count)
        put_links(encoded, &job->links);
}

bool profile_decode_job(struct cursor part, struct profile_job *job)
{
    job->program = cursor_text(&part);
    job->rank_count = take_below(&part, PROFILE_JOB_OWNER);
    job->start_ns = (int64_t)cursor_number(&part);
    job->recovered = take_below(&part, 2);
    take_texts(&part, &job->functions);
    take_texts(&part, &job->regions);
    for (size_t left = cursor_count(&part); left && !part.failed; left--) {
        struct frame *site = ARRAY_PUSH(&job->sites);
        site->file = cursor_text(&part);
        site->function = cursor_text(&part);
        site->line = take_below(&part, UINT32_MAX + UINT64_C(1));
    }
    take_texts(&part, &job->notes);
    /* Version 1 ends here. */
    if (part.left)
        ARRAY_EACH (site, &job->sites)
            site->last_line = take_below(&part, UINT32_MAX + UINT64_C(1));
    if (part.left)
        take_links(&part, job);
    return !part.failed && !part.left && job->rank_count;
}

static void put_extremes_and_files(struct buffer *encoded, const struct profile_rank *rank)
{
    ARRAY_EACH (row, &rank->rows) {
        buffer_put_number(encoded, row->extremes.shortest);
        buffer_put_number(encoded, row->extremes.longest);
    }
    buffer_put_number(encoded, rank->files.count);
    ARRAY_EACH (file, &rank->files) {
        put_text(encoded, file->name);
        uint64_t fields[] = {file->operation, file->bin, file->count, file->bytes, file->ns};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            buffer_put_number(encoded, fields[i]);
    }
}

static void take_extremes_and_files(struct cursor *part, struct profile_rank *rank)
{
    ARRAY_EACH (row, &rank->rows) {
        row->extremes.shortest = cursor_number(part);
        row->extremes.longest = cursor_number(part);
    }
    for (size_t left = cursor_count(part); left && !part->failed; left--) {
        struct profile_file_row *file = ARRAY_PUSH(&rank->files);
        file->name = cursor_text(part);
        file->operation = take_below(part, FILE_OPERATIONS);
        file->bin = take_below(part, PROFILE_BINS);
        file->count = cursor_number(part);
        file->bytes = cursor_number(part);
        file->ns = cursor_number(part);
    }
}

void profile_encode_rank(const struct profile_rank *rank, struct buffer *encoded)
{
    buffer_put_number(encoded, rank->rank);
    buffer_put_number(encoded, rank->threads);
    buffer_put_number(encoded, rank->ending);
    put_text(encoded, rank->host);
    for (size_t i = 0; i < COUNT_OF(rank_counters); i++)
        buffer_put_number(encoded, *(const uint64_t *)((const char *)rank + rank_counters[i]));
    buffer_put_number(encoded, rank->rows.count);
    ARRAY_EACH (row, &rank->rows) {
        uint64_t function = row->kind == ROW_CALL ? row->function : 0;
        uint64_t fields[] = {row->kind,      function,   row->site,  row->region, row->bin,
                             row->throttled, row->calls, row->bytes, row->ns};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            buffer_put_number(encoded, fields[i]);
    }
    buffer_put_number(encoded, rank->peers.count);
    ARRAY_EACH (peer, &rank->peers) {
        buffer_put_number(encoded, peer->rank);
        buffer_put_number(encoded, peer->messages);
        buffer_put_number(encoded, peer->bytes);
    }
    buffer_put_number(encoded, rank->concurrent_threads);
    usage_encode(&rank->usage, encoded);
    put_extremes_and_files(encoded, rank);
}

static void take_row(struct cursor *part, const struct profile_job *job, struct profile_row *row)
{
    row->kind = take_below(part, ROW_MARKER + 1);
    row->function = take_below(part, row->kind == ROW_CALL ? job->functions.count : 1);
    row->site = take_below(part, job->sites.count);
    row->region = take_below(part, job->regions.count);
    row->bin = take_below(part, PROFILE_BINS);
    row->throttled = take_below(part, 2);
    row->calls = cursor_number(part);
    row->bytes = cursor_number(part);
    row->ns = cursor_number(part);
}

bool profile_decode_rank(struct cursor part, const struct profile_job *job,
                         struct profile_rank *rank)
{
    rank->rank = take_below(&part, job->rank_count);
    rank->threads = take_below(&part, UINT32_MAX + UINT64_C(1));
    rank->ending = take_below(&part, ENDING_ABSENT + 1);
    rank->host = cursor_text(&part);
    for (size_t i = 0; i < COUNT_OF(rank_counters); i++)
        *(uint64_t *)((char *)rank + rank_counters[i]) = cursor_number(&part);
    rank->rows.count = rank->peers.count = rank->files.count = 0;
    for (size_t left = cursor_count(&part); left && !part.failed; left--)
        take_row(&part, job, ARRAY_PUSH(&rank->rows));
    for (size_t left = cursor_count(&part); left && !part.failed; left--) {
        struct profile_peer *peer = ARRAY_PUSH(&rank->peers);
        peer->rank = take_below(&part, job->rank_count);
        peer->messages = cursor_number(&part);
        peer->bytes = cursor_number(&part);
    }
    /* Version 1 ends here. */
    rank->concurrent_threads =
        part.left ? take_below(&part, UINT32_MAX + UINT64_C(1)) : rank->threads;
    rank->usage = part.left ? usage_decode(&part) : (struct rank_usage){0};
    if (part.left)
        take_extremes_and_files(&part, rank);
    return !part.failed && !part.left;
}
