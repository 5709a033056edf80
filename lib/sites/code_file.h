/* An executable or shared library as it was when the program ran. */
#pragma once

#include "base/files.h"

struct code_file {
    const char *path;     /* absolute */
    const char *build_id; /* in hex; if empty, size and time tell whether the file has changed */
    uint64_t size_bytes;
    int64_t modified_ns;
};

static inline bool is_tracer_library(const char *path)
{
    return has_prefix(basename(path), "libmpitrace");
}

/* Journals store these bytes. */
void code_file_encode(const struct code_file *file, struct buffer *encoded);
/* The texts point into the cursor's bytes. */
struct code_file code_file_decode(struct cursor *cursor);
