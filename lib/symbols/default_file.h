/* A line sequence is in file 1 until it names another. Under DWARF 5, libdwarf 20210528 says file 0
 * there, which its rows do not tell from the real file 0 that clang uses. The opcodes do. */
#pragma once

#include "base/buffer.h"

/* For each row of the DWARF 5 line table at `offset` in .debug_line, whether its sequence has not
 * yet named a file. The caller frees the flags. */
bool *rows_in_default_file(struct cursor section, uint64_t offset, size_t row_count);
