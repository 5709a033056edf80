/* A program or library together with its debug information, wherever that is kept. */
#pragma once

#include "sites/symbols.h"
#include "symbols/imports.h"

struct dwarf_unit;
struct code_scope;
struct line_range;

struct object {
    const char *path;
    struct elf_file *program, *separate; /* either may be NULL */
    struct units *units;                 /* NULL without debug information */
    import_list imports;
    enum { POINTERS_UNJUDGED, POINTERS_ARE_MPIS, POINTERS_MAY_JUMP } pointers; /* tail_calls.c */
    struct names texts;
    bool changed;
    struct error error; /* set by any of the calls below */
};

/* `ran` is NULL to take the file as it is. The object can be asked and must be closed, whatever its
 * state. It must not move, and `path` must outlive it. */
void object_open(struct object *object, const char *path, const struct code_file *ran);
/* Only its symbols then name the functions. */
void object_open_without_lines(struct object *object, const char *path,
                               const struct code_file *ran);
void object_close(struct object *object);
enum code_state object_state(const struct object *object);
/* With its lines and scopes read. NULL if the address has no debug information. */
struct dwarf_unit *object_unit(const struct object *object, uint64_t address);
/* The texts of frames last as long as the object. `unit` and `scope` may be NULL. */
struct frame object_frame(struct object *object, struct dwarf_unit *unit, struct code_scope *scope,
                          struct line_range lines, uint64_t return_address);
/* The call's own frame, then those that it was inlined into. The address may be marked with
 * ENTERED_TRACER if the call goes straight there. */
void object_add_frames(struct object *object, uint64_t return_address, struct frames *frames);
