#include "tools/view/sources.h"

#include "base/files.h"
#include "report/json.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { LARGEST_FILE_BYTES = 64 << 20, LONGEST_LINE_BYTES = 400, LONGEST_RANGE_LINES = 200 };

uint32_t sources_want(struct sources *sources, const struct frame *site, bool is_own)
{
    uint32_t source = names_add_text(&sources->paths, site->file);
    uint64_t last_line = site->last_line ?: site->line;
    LOWER(last_line, (uint64_t)site->line + LONGEST_RANGE_LINES);
    for (uint64_t line = site->line; line <= last_line; line++)
        *ARRAY_PUSH(&sources->wanted) = (struct wanted_line){source, line, is_own};
    return source;
}

/* The longest end of the path that is in any of the folders wins. The caller frees the result. */
static char *locate(const char *path, const struct folders *folders)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        ARRAY_EACH (folder, &folders->list) {
            char *candidate = format_text("%s/%s", *folder, tail);
            struct stat status;
            if (stat(candidate, &status) == 0 && S_ISREG(status.st_mode))
                return candidate;
            free(candidate);
        }
    }
    return copy_text(path);
}

/* Returns why it cannot be used, or NULL. */
static const char *read_source(const char *path, struct stat *status, struct buffer *text)
{
    if (stat(path, status) != 0)
        return strerror(errno);
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_size > LARGEST_FILE_BYTES)
        return "it is larger than 64 MiB";
    /* The files of /proc claim to be regular and empty, and then give any amount. */
    if (status->st_size > 0 && !read_file(path, text))
        return strerror(errno);
    return text->size && memchr(text->bytes, '\0', text->size) ? "it is not text" : NULL;
}

static void keep_line(json_t *lines, uint64_t number, const char *start, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (number == 1 && size >= 3 && memcmp(start, byte_order_mark, 3) == 0)
        start += 3, size -= 3;
    if (size && start[size - 1] == '\r')
        size--;
    bool cut = size > LONGEST_LINE_BYTES;
    SCOPED char *text =
        format_text("%.*s%s", cut ? LONGEST_LINE_BYTES : (int)size, start, cut ? "..." : "");
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, number);
    json_object_set_new(lines, key, json_text(text));
}

/* The wanted lines are in order. Returns the number of the last line that it looked at. */
static uint64_t keep_lines(json_t *lines, const struct buffer *text, const struct wanted_line *next,
                           const struct wanted_line *end)
{
    uint64_t number = 0;
    for (size_t at = 0; at < text->size && next < end;) {
        const char *start = text->bytes + at, *newline = memchr(start, '\n', text->size - at);
        size_t size = newline ? (size_t)(newline - start) : text->size - at;
        if (++number + CONTEXT_LINES >= next->line)
            keep_line(lines, number, start, size);
        while (next < end && number >= (uint64_t)next->line + CONTEXT_LINES)
            next++;
        at += size + 1;
    }
    return number;
}

static json_t *read_one(struct sources *sources, const struct wanted_line *first,
                        const struct wanted_line *end, const struct folders *folders,
                        int64_t run_time_s)
{
    SCOPED char *path = locate(names_text(&sources->paths, first->source), folders);
    struct stat status = {0};
    struct buffer text = {0};
    json_t *lines = json_object();
    char *problem = NULL;
    const char *obstacle = read_source(path, &status, &text);
    if (obstacle) {
        problem =
            format_text("Cannot read %s: %s. Name its folder with --source-dir.", path, obstacle);
        while (first < end && !first->is_own)
            first++;
        sources->missing += first < end;
    } else {
        uint64_t line_count = keep_lines(lines, &text, first, end);
        if (line_count < end[-1].line)
            problem = format_text("%s has changed since the run: it has no line %" PRIu32 ".", path,
                                  end[-1].line);
        else if (run_time_s && status.st_mtime > run_time_s)
            problem = format_text("%s is newer than the run, so its lines may have moved.", path);
        sources->changed += problem != NULL;
    }
    sources->embedded += json_object_size(lines) > 0;
    json_t *source = json_pack("{so so so}", "path", json_text(path), "problem",
                               json_text(problem ? problem : ""), "lines", lines);
    buffer_free(&text);
    free(problem);
    return source;
}

static int by_source_and_line(const void *first, const void *second)
{
    const struct wanted_line *a = first, *b = second;
    return ORDER(a->source, b->source) ?: ORDER(a->line, b->line);
}

json_t *sources_read(struct sources *sources, const struct folders *folders, int64_t run_time_s)
{
    ARRAY_SORT(&sources->wanted, by_source_and_line);
    const struct wanted_line *wanted = sources->wanted.items;
    json_t *list = json_array();
    for (size_t first = 0, end = 0; first < sources->wanted.count; first = end) {
        while (end < sources->wanted.count && wanted[end].source == wanted[first].source)
            end++;
        json_array_append_new(list,
                              read_one(sources, wanted + first, wanted + end, folders, run_time_s));
    }
    return list;
}

void sources_free(struct sources *sources)
{
    names_free(&sources->paths);
    ARRAY_FREE(&sources->wanted);
}
