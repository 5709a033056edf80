/* A call within one scope, and the lines that run just before and after it. */
#pragma once

#include "symbols/flow.h"

/* As in struct frame. `file` is a number of the unit's. */
struct line_range {
    uint32_t file, line, last_line;
};

struct located_call {
    struct dwarf_unit *unit;
    struct code_scope *scope;
    const struct flow *flow;
    size_t index;
    uint32_t file;
    uint32_t line; /* as line_at */
};

/* Where the scope is at this address, as line_value: at code of its own, or at a call that was
 * inlined into it. 0 if the address is not in the scope. */
uint64_t position_in(struct dwarf_unit *unit, const struct code_scope *scope, uint64_t address);
/* From the first line that has code to the last. */
struct line_range lines_of_scope(struct dwarf_unit *unit, struct code_scope *scope);

/* The unit keeps it. `built` is when the program was. */
const struct source *source_of(const struct located_call *call, time_t built);
const struct instruction *instruction_at(const struct located_call *call, size_t index);
/* 0 if the instruction is in another file or scope, or at a heading of gfortran's. */
uint32_t line_at(const struct located_call *call, size_t index);
/* The lines of the nearest calls and branches on the ways to the call and from it. The call's own
 * line is passed over, and so are earlier instructions with a line from `too_late` on. */
struct line_range enclosing_lines(const struct located_call *call, uint32_t too_late);
