/* Linker symbols as people write them. */
#pragma once

#include <stdbool.h>

/* Whether it is a C++ symbol. */
bool is_mangled(const char *symbol);
/* "ns::Class::method" or "module::procedure", without parameters and without the suffix of an
 * optimiser's copy. The caller frees it. */
char *readable_symbol(const char *symbol);
