/* Ways in which the program's code reaches MPI past the wrappers, judged by what its loaded objects
 * import. */
#pragma once

#include <stdbool.h>

/* Whether some code can send or receive through PMPI without being counted. */
bool program_may_hide_messages(void);

/* Adds a note, and gives up the rank's arrows, if such code may have run and is not another tool's,
 * which only passes calls on. */
void note_hidden_messages(void);

/* Adds a note if it uses entry points that this build has no wrapper for. */
void note_unwrapped_entries(void);
