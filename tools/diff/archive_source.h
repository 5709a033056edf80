/* Profiles an OTF2 archive that has no profile file, such as another tracer's. */
#pragma once

#include "profile/source.h"

/* Rows have no bytes, since tracers charge them to different calls. The caller closes the source,
 * also after a failure. */
bool archive_source_open(struct profile_source *source, const char *path, struct error *error);
