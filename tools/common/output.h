/* How a tool ends. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* Closes the stream. Fails, naming it, if any write to it has failed. */
bool close_output(FILE *out, const char *name, struct error *error);
/* main's last step: returns EXIT_SUCCESS, or says why not and returns EXIT_FAILURE. */
int close_stdout(void);
/* Ends any other worker, in silence and with success. */
void leave_the_word_to_first_worker(void);
/* Says the reason and exits with EXIT_FAILURE. Workers must have agreed on it. */
_Noreturn void exit_with(const struct error *error);
