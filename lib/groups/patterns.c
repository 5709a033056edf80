#include "groups/patterns.h"

#include "groups/names.h"

#include <fnmatch.h>

static bool matches_path(const char *pattern, const char *path)
{
    size_t size = strlen(pattern);
    SCOPED char *whole =
        format_text("%.*s", (int)size - (size > 1 && pattern[size - 1] == '/'), pattern);
    SCOPED char *with_endings = format_text("%s.*", pattern);
    for (const char *tail = path; *tail; tail += *tail == '/' ? 1 : strcspn(tail, "/"))
        if (!fnmatch(whole, tail, FNM_PATHNAME | FNM_LEADING_DIR) ||
            !fnmatch(with_endings, tail, FNM_PATHNAME))
            return true;
    return false;
}

static bool matches_function(const char *pattern, const char *function)
{
    SCOPED char *brief = brief_function(function);
    return *function && (!strcmp(pattern, function) || !fnmatch(pattern, function, 0) ||
                         !fnmatch(pattern, brief, 0));
}

bool matches_library(const library_patterns *patterns, const struct frame *frame,
                     const char *object)
{
    bool matched = false;
    ARRAY_EACH (pattern, patterns)
        if (matches_function(pattern->text, frame->function) ||
            matches_path(pattern->text, frame->file) || matches_path(pattern->text, object))
            matched = pattern->has_matched = true;
    return matched;
}
