/* Allocation that does not return NULL. The caller frees the results with free(). */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Zeroed. */
void *allocate(size_t count, size_t item_size) NEVER_NULL;
void *reallocate(void *memory, size_t count, size_t item_size) NEVER_NULL;
/* NULL on failure, for a size that may be too large for the reserve. */
void *try_allocate(size_t count, size_t item_size);
char *copy_text(const char *text) NEVER_NULL;
char *format_text(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

static inline void free_scoped_text(char **text)
{
    free(*text);
}

/* `SCOPED char *path = ...` is freed when its block is left. */
#define SCOPED __attribute__((cleanup(free_scoped_text)))

/* Runs work(context), and returns false if it was abandoned for lack of memory; what it had
 * allocated is then lost. Outside of this, a lack of memory draws on the reserve, and without
 * one ends the process with a message. */
bool with_memory(void (*work)(void *context), void *context);
