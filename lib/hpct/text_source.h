/* Joins the mpi_profile text files of one job. */
#pragma once

#include "profile/source.h"

/* Each path is a text file, a folder of them, or the part of their names before the rank. The paths
 * end with NULL. */
bool text_source_open(struct profile_source *source, char *const *paths, struct error *error);
