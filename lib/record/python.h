/* Puts Python's frames on call paths, in place of the interpreter's native ones. Outermost first:
 *
 *     native:  python python python  libpetsc.so  python python  MPI.so
 *     result:  <module> solve        libpetsc.so  residual
 *
 * The library finds the interpreter on the stack, and does not link to it. */
#pragma once

#include <stdint.h>

/* Before the gate is switched on. */
void python_start(void);

/* The site of the Python line whose call, through ctypes, returns to that address. The file and
 * line serve where it has no path, as before MPI_Init. With a function, which may be NULL, they are
 * one more frame. It keeps errno. */
uint64_t python_site(const char *file, int line, const char *function, uintptr_t return_address);
