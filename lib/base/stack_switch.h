#pragma once

#include <stddef.h>

/* Calls the function on another stack, whose ends are aligned to 16 bytes. Where calls have paths,
 * unwinding leads from there back to the caller, so a callback of the program keeps its callers. */
void call_on_stack(void (*function)(void), char *bottom, size_t size);
