/* A line of the program, and the function that it is in. */
#pragma once

#include <stdint.h>

/* With debug information: the source file's absolute path, the line and a readable function name.
 * Without: line 0, the file as "object+0x1234", and the function's symbol. What is unknown is "".
 * The texts belong to whatever the frame came from. */
struct frame {
    const char *file, *function;
    uint32_t line;
};

#define UNKNOWN_FRAME ((struct frame){"", "", 0})
