/* Ways in which the program's code reaches MPI past the wrappers, judged by what its loaded objects
 * import. */
#pragma once

#include <stdbool.h>

/* Whether some code refers to a send or a receive by its PMPI name. */
bool program_may_hide_messages(void);

/* Adds a note if that code is not another tool's, which only passes calls on. */
void note_hidden_messages(void);

/* Adds a note if it uses entry points that this build has no wrapper for. */
void note_unwrapped_entries(void);
