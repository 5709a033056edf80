/* A line of the program, and the function that it is in. */
#pragma once

#include <stdint.h>

/* With debug information: the source file's absolute path, the line and a readable function name.
 * Without: line 0, the file as "object+0x1234", and the function's symbol. What is unknown is "".
 * The texts belong to whatever the frame came from. */
struct frame {
    const char *file, *function;
    uint32_t line;
    /* Not 0 if the compiler left no single line. The call is then on one from `line` up to this. */
    uint32_t last_line;
};

#define UNKNOWN_FRAME ((struct frame){"", "", 0, 0})
