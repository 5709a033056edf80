/* The compilation units of one debug file. A unit's lines and scopes are read when first needed. */
#pragma once

#include "base/map.h"
#include "symbols/dwarf_file.h"
#include "symbols/source.h"

#define NO_SCOPE SIZE_MAX

/* A function's code, or one inlined call. */
struct code_scope {
    uint64_t die_offset, entry;
    size_t caller; /* the scope that it was inlined into */
    uint32_t call_file, call_line;
    char *function;        /* NULL until asked for */
    uint32_t heading_line; /* 0 until asked for */
    struct flow *flow;     /* NULL until asked for */
};

/* What optimising compilers say about a call. */
struct call_entry {
    uint64_t die_offset;
    uint64_t address; /* within the instruction; its last byte, unless it is a tail call */
    bool is_tail_call;
};

struct dwarf_unit {
    struct units *all;
    Dwarf_Die root;
    uint64_t base_address, split_id;
    Dwarf_Half version, offset_size;
    bool is_gfortran;
    bool merges_calls;      /* and gives the result the line of one of them */
    bool calls_by_pointers; /* even where the source has a name */

    bool has_lines;
    ARRAY(char *) files;      /* by DWARF's numbers; NULL for an unused one */
    struct intervals lines;   /* values are made by line_value */
    struct intervals columns; /* only for gfortran */
    struct map sources;       /* from a file's number to its struct source */

    bool has_scopes;
    struct dwarf_file *entries;      /* the units' file, or this unit's .dwo */
    ARRAY(struct code_scope) scopes; /* a caller comes before what is inlined into it */
    struct intervals scope_code;     /* values index `scopes` */
    struct intervals containers;     /* over the offsets inside each namespace, class, module and
                                      * function; values are its own offset */
    ARRAY(struct call_entry) calls;
};

struct units {
    struct dwarf_file *file;
    struct units *common; /* what dwz has moved to another file, or NULL */
    ARRAY(struct dwarf_unit) list;
    struct intervals code, offsets; /* values index `list` */
};

/* The caller closes them before `elf`. Returns NULL with the reason in *error, which must outlive
 * them, for damage that is found later goes there too. */
struct units *units_open(struct elf_file *elf, struct error *error);
/* Accepts NULL. */
void units_close(struct units *units);
/* These two give NULL if there is none. */
struct dwarf_unit *unit_at_address(const struct units *units, uint64_t address);
struct dwarf_unit *unit_at_offset(const struct units *units, uint64_t offset);

static inline bool unit_is_split(const struct dwarf_unit *unit)
{
    return unit->entries != unit->all->file;
}

/* Adds the addresses of an entry's code, and returns whether it has any. */
bool unit_add_code(const struct dwarf_unit *unit, Dwarf_Die die, struct intervals *intervals,
                   uint64_t value);
/* False for the addresses, near 0 or -1, that the linker gives to code that it has discarded. */
bool unit_is_linked(const struct dwarf_unit *unit, uint64_t address);

/* Reads the scopes too. */
void unit_read_lines(struct dwarf_unit *unit);
/* Quicker than reading the lines: false if no file of the unit has this last component. */
bool unit_may_use_file(const struct dwarf_unit *unit, const char *name);
/* NULL for a number that the line table lacks. */
const char *unit_file(const struct dwarf_unit *unit, uint32_t number);

static inline uint64_t line_value(uint32_t file, uint32_t line)
{
    return (uint64_t)file << 32 | line;
}

void unit_read_scopes(struct dwarf_unit *unit);
/* The innermost and the outermost scope at an address, and the one around a scope. Or NULL. */
struct code_scope *scope_at(const struct dwarf_unit *unit, uint64_t address);
struct code_scope *function_at(const struct dwarf_unit *unit, uint64_t address);
struct code_scope *scope_caller(const struct dwarf_unit *unit, const struct code_scope *scope);
/* The addresses of the line table's rows, as far as they are in the scope. The caller frees the
 * list. */
struct intervals scope_rows(const struct dwarf_unit *unit, const struct code_scope *scope);

/* A readable, qualified name that the unit owns, or "". */
const char *scope_function(struct dwarf_unit *unit, struct code_scope *scope);
/* 0 if unknown. */
uint32_t scope_heading_line(struct dwarf_unit *unit, struct code_scope *scope);
/* NULL if the call goes through a pointer. */
const char *call_entry_symbol(struct dwarf_unit *unit, const struct call_entry *call);
