/* Opens and closes an archive, and checks its files before OTF2 sees them. */
#include "base/archive_names.h"
#include "base/files.h"
#include "trace/outline.h"
#include "trace/reader.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANCHOR_SUFFIX ".otf2"

/* The marks with which OTF2 ends a file. */
enum { END_OF_BUFFER = 1, END_OF_FILE = 2 };

/* OTF2 has one error handler for the process, which by default prints a stack of messages. */
static struct error complaint;

static OTF2_ErrorCode on_otf2_error(void *context, const char *file, uint64_t line,
                                    const char *function, OTF2_ErrorCode code, const char *format,
                                    va_list arguments)
{
    char text[512] = "";
    if (format)
        vsnprintf(text, sizeof text, format, arguments);
    if (code != OTF2_WARNING && code != OTF2_DEPRECATED)
        fail(&complaint, "OTF2 says \"%s\" (%s)", text, OTF2_Error_GetDescription(code));
    return code;
}

bool fail_damaged(struct error *error, const char *path, const char *reason)
{
    if (!reason)
        reason = failed(&complaint) ? complaint.text : "OTF2 cannot read it";
    return fail(error, "%s is damaged: %s", path, reason);
}

static bool fail_cut(struct error *error, const char *path)
{
    return fail(error, "%s is cut short, or is not a file of an OTF2 archive", path);
}

/* Reads up to *count of a file's last bytes, and gives their number and the file's size. */
static bool read_ending(const char *path, char *bytes, size_t *count, uint64_t *size,
                        struct error *error)
{
    complaint.text[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail(error, "cannot open %s: %m", path);
    struct stat status;
    *size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    LOWER(*count, *size);
    bool read = read_at(fd, bytes, *count, (off_t)(*size - *count)) ||
                fail(error, "cannot read %s: %m", path);
    close(fd);
    return read;
}

bool check_archive_file(const struct trace *trace, const char *path, uint64_t *max_records,
                        struct error *error)
{
    *max_records = INT64_MAX;
    if (!trace->reader->plain_files)
        return true;
    /* Some of Score-P's files have one more byte after the marks. */
    char last[3] = {0};
    size_t count = sizeof last;
    uint64_t size = 0;
    if (!read_ending(path, last, &count, &size, error))
        return false;
    /* A record has a type and at least one more byte. */
    *max_records = size / 2;
    return memmem(last, count, (char[]){END_OF_FILE, END_OF_BUFFER}, 2) || fail_cut(error, path);
}

/* OTF2 trusts the anchor's number of properties, and spends minutes on a wrong one. That number
 * follows a fixed part and three texts, from the anchor's second format on. */
static bool check_anchor_bytes(const char *path, const char *bytes, size_t size,
                               struct error *error)
{
    enum { BYTE_ORDER_AT = 1, FORMAT_AT = 7, MAJOR_AT = 9, FIXED_SIZE = 46, TEXTS = 3, ENDING = 3 };
    enum { MARK_OF_LITTLE_ENDIAN = 0x42 };
    if (size < FIXED_SIZE || !memchr(bytes + size - ENDING, END_OF_FILE, ENDING))
        return fail_cut(error, path);
    if (bytes[MAJOR_AT] > OTF2_VERSION_MAJOR)
        return fail(error,
                    "%s was written by OTF2 %d, but this mpitrace has OTF2 " OTF2_VERSION
                    ": build it with a newer one",
                    path, bytes[MAJOR_AT]);
    size_t at = FIXED_SIZE;
    for (int text = 0; text < TEXTS && at < size; text++)
        at += strnlen(bytes + at, size - at) + 1;
    uint32_t count = 0;
    if (bytes[FORMAT_AT] != 1 && at + sizeof count <= size)
        memcpy(&count, bytes + at, sizeof count);
    count = bytes[BYTE_ORDER_AT] == MARK_OF_LITTLE_ENDIAN ? le32toh(count) : be32toh(count);
    return count <= size || fail_damaged(error, path, "it has fewer properties than it says");
}

static bool check_anchor(const char *path, struct error *error)
{
    size_t count = OTF2_CHUNK_SIZE_MIN;
    uint64_t size = 0;
    SCOPED char *bytes = allocate(count, 1);
    return read_ending(path, bytes, &count, &size, error) &&
           (size == count || fail_cut(error, path)) &&
           check_anchor_bytes(path, bytes, count, error);
}

static bool check_anchor_name(const char *path, struct error *error)
{
    if (access(path, F_OK) != 0)
        return fail(error, "cannot open %s: %m", path);
    const char *dot = strrchr(path, '.');
    return (dot && !strcmp(dot, ANCHOR_SUFFIX)) ||
           fail(error, "%s is not an OTF2 anchor file, whose name ends in " ANCHOR_SUFFIX, path);
}

/* NULL if absent. The caller frees it. */
static char *property(const struct trace *trace, const char *name)
{
    char *value = NULL;
    bool found = OTF2_Reader_GetProperty(trace->reader->otf2, name, &value) == OTF2_SUCCESS;
    complaint.text[0] = '\0';
    return found ? value : NULL;
}

/* -1 if absent, or not a count. */
static int64_t count_property(const struct trace *trace, const char *name)
{
    char *text = property(trace, name), *end = NULL;
    int64_t count = text ? strtoll(text, &end, 10) : -1;
    if (text && (end == text || *end || count < 0 || count >= TIME_LIMIT_NS))
        count = -1;
    free(text);
    return count;
}

static bool is_set(const struct trace *trace, const char *name)
{
    SCOPED char *value = property(trace, name);
    return value && !strcmp(value, "true");
}

static bool read_anchor(struct trace *trace, struct error *error)
{
    struct trace_reader *reader = trace->reader;
    int64_t version = count_property(trace, PROPERTY_VERSION);
    if (version > ARCHIVE_VERSION)
        return fail(error,
                    "%s has format version %lld, but this mpitrace reads up to %d: use a newer one",
                    trace->path, (long long)version, ARCHIVE_VERSION);
    trace->is_ours = version > 0;
    /* Version 1 differs in this alone, and in lacking some attributes. */
    trace->has_block_sizes = version > 1;
    trace->clock_error_ns = count_property(trace, PROPERTY_CLOCK_ERROR);
    trace->recovered = is_set(trace, PROPERTY_RECOVERED);
    trace->has_only_slow_steps = is_set(trace, PROPERTY_SLOW_STEPS);
    SCOPED char *step_place = property(trace, PROPERTY_STEP_PLACE);
    trace->step_place = step_place ? names_keep(&reader->texts, step_place) : NULL;
    char *creator = NULL;
    OTF2_Reader_GetCreator(reader->otf2, &creator);
    trace->creator = names_keep(&reader->texts, creator ? creator : "");
    free(creator);
    reader->is_from_score_p = !strncmp(trace->creator, "Score-P", strlen("Score-P"));
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    OTF2_Reader_GetFileSubstrate(reader->otf2, &substrate);
    reader->plain_files = substrate == OTF2_SUBSTRATE_POSIX;
    return true;
}

static const char *why_no_samples(struct trace *trace)
{
    SCOPED char *stated = property(trace, PROPERTY_NOT_SAMPLED);
    if (stated)
        return names_keep(&trace->reader->texts, stated);
    return trace->sample_period_ns ? NULL : "the archive has no samples";
}

static bool open_otf2_reader(struct trace *trace, struct error *error)
{
    struct trace_reader *reader = trace->reader;
    reader->opening++;
    reader->locations_opened = 0;
    reader->otf2 = OTF2_Reader_Open(trace->path);
    if (!reader->otf2 || OTF2_Reader_SetSerialCollectiveCallbacks(reader->otf2) != OTF2_SUCCESS)
        return fail_damaged(error, trace->path, NULL);
    return true;
}

static bool open_event_files(struct trace *trace, struct error *error)
{
    struct trace_reader *reader = trace->reader;
    /* Selecting takes time that grows with the square of the locations; only SION needs it. */
    if (!reader->plain_files)
        ARRAY_EACH (location, &reader->locations)
            OTF2_Reader_SelectLocation(reader->otf2, location->id);
    if (OTF2_Reader_OpenDefFiles(reader->otf2) != OTF2_SUCCESS ||
        OTF2_Reader_OpenEvtFiles(reader->otf2) != OTF2_SUCCESS)
        return fail_damaged(error, trace->path, NULL);
    return true;
}

/* OTF2 searches all the locations that it has opened whenever it opens one. */
bool refresh_otf2_reader(struct trace *trace, struct error *error)
{
    enum { LOCATIONS_PER_OPENING = 1024 };
    if (!trace->reader->plain_files || trace->reader->locations_opened < LOCATIONS_PER_OPENING)
        return true;
    OTF2_Reader_Close(trace->reader->otf2);
    return open_otf2_reader(trace, error) && open_event_files(trace, error);
}

static bool open_archive(struct trace *trace, struct error *error)
{
    struct trace_reader *reader = trace->reader;
    reader->stem = copy_text(trace->path);
    reader->stem[strlen(reader->stem) - strlen(ANCHOR_SUFFIX)] = '\0';
    if (!check_anchor(trace->path, error))
        return false;
    OTF2_Error_RegisterCallback(on_otf2_error, NULL);
    if (!open_otf2_reader(trace, error) || !read_anchor(trace, error) ||
        !read_definitions(trace, error))
        return false;
    trace->why_no_samples = why_no_samples(trace);
    return open_event_files(trace, error);
}

struct trace *trace_open(const char *path, struct error *error)
{
    if (!check_anchor_name(path, error))
        return NULL;
    struct trace *trace = allocate(1, sizeof *trace);
    trace->path = copy_text(path);
    trace->reader = allocate(1, sizeof *trace->reader);
    if (!open_archive(trace, error)) {
        trace_close(trace);
        return NULL;
    }
    complete_paths(trace);
    return trace;
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    struct trace_reader *reader = trace->reader;
    if (reader->otf2)
        OTF2_Reader_Close(reader->otf2);
    struct ids *tables[] = {&reader->regions,  &reader->sites,   &reader->communicators,
                            &reader->groups,   &reader->windows, &reader->attributes,
                            &reader->contexts, &reader->files,   &reader->sample_kinds};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        ids_free(tables[i]);
    ARRAY_EACH (group, &reader->group_list)
        ARRAY_FREE(&group->ranks);
    ARRAY_FREE(&reader->group_list);
    ARRAY_FREE(&reader->window_communicators);
    ARRAY_FREE(&reader->context_list);
    ARRAY_FREE(&reader->region_sites);
    map_free(&reader->nestings);
    ARRAY_FREE(&reader->locations);
    outlines_free(reader->outlines);
    names_free(&reader->texts);
    free(reader->stem);
    free(reader);
    ARRAY_FREE(&trace->ranks);
    ARRAY_FREE(&trace->threads);
    ARRAY_FREE(&trace->regions);
    ARRAY_FREE(&trace->sites);
    ARRAY_FREE(&trace->links.list);
    ARRAY_FREE(&trace->communicators);
    free(trace->path);
    free(trace);
}

bool has_several_clocks(const struct trace *trace)
{
    ARRAY_EACH (rank, &trace->ranks)
        if (rank->clock != trace->ranks.items[0].clock)
            return true;
    return false;
}

const char *file_named(const struct trace *trace, uint32_t file_name)
{
    return file_name ? names_text(&trace->reader->texts, file_name - 1) : NULL;
}
