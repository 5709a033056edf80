/* Hooks of the calls that start, steer and end a run. */
#pragma once

#include "mpi/mpi_call.h"

/* MPICH's Fortran calls the C function, so each of these pairs may be nested in itself. */
void init_begins(unsigned function, struct caller caller);
void init_ends(int result);
void finalize_begins(unsigned function, struct caller caller);
void finalize_ends(void);

/* Calls MPI's entry with room on the stack. MPI alone may nearly fill a small one, and the tracer's
 * frame and thread-local data would then be too much. */
int forward_with_room(void (*entry)(void), const uintptr_t arguments[4]);

void pcontrol(int level);
void abort_begins(struct mpi_call *call, int code);

void session_begins(void);
void session_ends(void);
bool sessions_are_in_use(void);
