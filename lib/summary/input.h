/* From a command's operands to a profile. */
#pragma once

#include "profile/source.h"

/* The paths end with NULL. They are nothing, for the latest run; a run folder or a file in one; a
 * profile file; or text files as text_source_open takes them. */
bool source_open(struct profile_source *source, char *const *paths, struct error *error);
