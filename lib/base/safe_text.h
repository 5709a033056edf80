/* Makes names and paths from users' programs safe to print. The caller frees the results. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Valid UTF-8: any other byte becomes \xNN. */
char *valid_text(const char *text);
/* One line for a terminal: control codes and changes of writing direction become \xNN too. */
char *printable_text(const char *text);
void print_text(FILE *out, const char *text);
/* As it must be typed in a shell: quoted, if it needs that. */
char *shell_word(const char *text);
/* The columns that a printable text takes on a terminal. */
size_t text_width(const char *text);
