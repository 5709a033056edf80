/* The lines around call sites, from the files that the sites name. */
#pragma once

#include "base/names.h"
#include "sites/frame.h"

#include <jansson.h>

enum { CONTEXT_LINES = 8 };

struct folders {
    ARRAY(const char *) list;
};

struct wanted_line {
    uint32_t source, line;
    bool is_own;
};

/* All zeros is an empty collection. */
struct sources {
    struct names paths;
    ARRAY(struct wanted_line) wanted;
    size_t embedded, missing, changed; /* files, once they are read */
};

/* Returns the file's index. The site must have a line. Nobody expects a library's source, so only
 * the user's own files count as missing. */
uint32_t sources_want(struct sources *sources, const struct frame *site, bool is_own);

/* Returns a new array with {"path", "problem", "lines": {number: text}} for each file. A file is
 * looked for under the folders, by ever shorter ends of its path, and then at the path itself.
 * `run_time_s` is when the run began, in seconds since 1970, or 0 if that is unknown. */
json_t *sources_read(struct sources *sources, const struct folders *folders, int64_t run_time_s);
void sources_free(struct sources *sources);
