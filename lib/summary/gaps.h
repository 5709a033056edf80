/* What a reader must know before trusting a summary's figures. */
#pragma once

#include "summary/summary.h"

/* On what the profile lacks, and the source's own notes. */
void note_profile_gaps(struct notes *notes, const struct summary *summary);
/* If there are transfers of MPI-IO but no files, as in a profile of version 1. */
void note_unknown_files(struct notes *notes, const struct summary *summary);
/* On what the profile counts but the archive lacks. */
void note_archive_gaps(struct notes *notes, const struct summary *summary);
