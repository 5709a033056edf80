/* Tells the user of MPI calls that never reached a wrapper. */
#pragma once

#include <stdbool.h>

/* Adds a note for each loaded object whose calls the loader has bound straight to MPI. */
void bypass_note_callers(void);
/* At the exit of a process whose MPI_Init never reached us: says so, if it did use MPI. */
void bypass_tell_missed_init(bool used_sessions);
