/* A file that appears under its name only once it is whole. */
#ifndef MPITRACE_BASE_DRAFT_H
#define MPITRACE_BASE_DRAFT_H

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

struct draft {
    char *path, *draft_path;
    int fd;
    off_t written_bytes;
    struct buffer pending;
    struct error error; /* once it is set, nothing more is written */
};

/* A failure of any of these is kept for draft_finish. */
void draft_begin(struct draft *draft, const char *path);
void draft_append(struct draft *draft, const void *bytes, size_t size);
/* Formats in the C locale, whichever one the traced program has chosen. */
void draft_print(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);
/* Renames the draft, or after a failure removes it, and frees what it holds. */
bool draft_finish(struct draft *draft, struct error *error);

#endif
