/* From a source line to its code. */
#pragma once

#include "symbols/object.h"

/* As symbols_find_line, sorted and merged. The caller frees the list. */
struct code_ranges find_line_code(struct object *object, const char *source, uint32_t line);
