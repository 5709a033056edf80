/* Diagnostics: reasons handed up to a caller, and messages for the user. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Empty until something fails. */
struct error {
    char text[1024];
};

/* Keeps the first reason, since later ones follow from it. "%m" gives errno's text.
 * Returns false, so that a caller can `return fail(error, ...)`. */
bool fail(struct error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool failed(const struct error *error)
{
    return error->text[0] != '\0';
}

/* Writes "mpitrace: ...\n" to stderr in one piece, with control characters replaced. */
void say(const char *format, ...) PRINTF_LIKE(1);
