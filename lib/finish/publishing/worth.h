/* How much a set of results holds, so that a poorer one never replaces a fuller one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The fields count in this order. */
struct worth {
    bool has_archive;
    uint64_t reached_calls; /* in the archive, or dropped from it for newer ones */
    uint64_t traced_calls;
    uint64_t profiled_calls;
    uint64_t calls_with_lines;
};

/* Of the archive and the profile in a folder. What is missing or damaged is worth nothing. */
struct worth worth_of(const char *folder);
bool is_poorer(const struct worth *a, const struct worth *b);
