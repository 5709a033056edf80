/* mpitrace-summary needs no OTF2. For a part of a run it hands over to mpitrace-summary-part, which
 * is the same program with an archive's reader. Each of the two links its own open_part. */
#pragma once

#include "profile/source.h"
#include "tools/trace/part.h"

/* As archive_source_open. `argv` is the command's own. */
bool open_part(struct profile_source *source, const char *operand, const struct run_part *part,
               char **argv, struct error *error);
