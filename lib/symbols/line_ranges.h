/* The lines that hold a call. That is one line, unless the line table names none or may be wrong.
 */
#pragma once

#include "symbols/located_call.h"

/* Where `scope`, which may be NULL, is at this address. `code` is the file that holds the
 * instructions. `is_traced` says that the scope calls the tracer there. */
struct line_range lines_in_scope(const struct elf_file *code, struct dwarf_unit *unit,
                                 struct code_scope *scope, uint64_t address, bool is_traced);
/* Just what the debug information says, for an instruction that need not be a call. */
struct line_range stated_line(struct dwarf_unit *unit, struct code_scope *scope, uint64_t address);
