/* A profile made from an archive: for another tracer's, which has none, or for a part of a run. */
#pragma once

#include "profile/source.h"
#include "tools/trace/part.h"

/* The operand is as for find_run_archive. Only our archives give bytes, since other tracers charge
 * them to different calls. The part must outlive the source, which the caller closes, also after a
 * failure. */
bool archive_source_open(struct profile_source *source, const char *operand,
                         const struct run_part *part, struct error *error);
