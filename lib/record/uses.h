/* Which parts of the programming interface the program uses, judged by the symbols that the loaded
 * objects import or that a static link pulled in. */
#pragma once

#include <stdbool.h>

/* In any of Fortran's spellings. */
bool program_uses(const char *name);
/* The same for a common name, by which the program may mean a function of its own. */
bool program_uses_our(const char *name);
bool program_reads_figures(void);

/* For a file with such a function. A static link leaves unused files out. */
#define ANNOUNCE_LINKED(name)                                                                      \
    __attribute__((constructor(101))) static void name##_is_linked(void)                           \
    {                                                                                              \
        function_linked(#name);                                                                    \
    }

void function_linked(const char *name);
