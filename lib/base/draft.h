/* A file that appears under its name only once it is whole, so that a reader sees the old file or
 * the new one. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

struct draft {
    char *path, *draft_path;
    int fd;
    off_t written_bytes;
    struct buffer pending;
    struct error error; /* once it is set, nothing more is written */
    int cause;          /* its errno */
};

/* A failure of any of these is kept for draft_finish. */
void draft_begin(struct draft *draft, const char *path);
/* For a file that several processes may write at once: each gets a draft of its own. */
void draft_begin_private(struct draft *draft, const char *path);
/* For a caller that writes to `fd` itself: if that did not succeed, errno is the draft's failure.
 */
void draft_check(struct draft *draft, bool succeeded);
void draft_append(struct draft *draft, const void *bytes, size_t size);
/* Formats in the C locale, whichever one the traced program has chosen. */
void draft_print(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);
/* Renames the draft, or after a failure removes it, and frees what it holds. A failure is in
 * errno, and in *error unless that is NULL. */
bool draft_finish(struct draft *draft, struct error *error);
