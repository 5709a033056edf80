/* Finds debug information that is kept outside a program. Only a file that provably belongs to the
 * program is taken. The caller closes the results, which are NULL if there is no such file. */
#pragma once

#include "symbols/elf_file.h"

/* By build id or .gnu_debuglink, in the folders where gdb looks. */
struct elf_file *open_separate_debug_file(struct elf_file *program);
/* The file into which dwz has moved what several debug files have in common. */
struct elf_file *open_common_debug_file(struct elf_file *debug_file);
