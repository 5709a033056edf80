/* A program or library together with its debug information, wherever that is kept. */
#pragma once

#include "sites/symbols.h"

struct object {
    const char *path;
    struct elf_file *program, *separate; /* either may be NULL */
    struct units *units;                 /* NULL without debug information */
    struct names texts;
    bool changed;
    struct error error; /* set by any of the calls below */
};

/* `ran` is NULL to take the file as it is. The object can be asked and must be closed, whatever its
 * state. It must not move, and `path` must outlive it. */
void object_open(struct object *object, const char *path, const struct code_file *ran);
void object_close(struct object *object);
enum code_state object_state(const struct object *object);
/* The caller frees the list. Its texts last as long as the object. */
struct frames object_frames(struct object *object, uint64_t return_address);
/* As symbols_find_line, sorted and merged. The caller frees the list. */
struct code_ranges object_line_code(struct object *object, const char *source, uint32_t line);
