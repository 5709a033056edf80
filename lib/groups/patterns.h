/* The patterns of --library, which take code out of the user's own. */
#pragma once

#include "sites/paths.h"

struct library_pattern {
    const char *text;
    bool has_matched;
};

typedef ARRAY(struct library_pattern) library_patterns;

/* A shell pattern matches a function's name, with or without its parameters. It also matches any
 * whole components of the path of a file or object, whose name may go without its endings:
 * "vec", "vec.c", "src/vec" and "src" all match /home/me/src/vec.c. Marks those that match. */
bool matches_library(const library_patterns *patterns, const struct frame *frame,
                     const char *object);
