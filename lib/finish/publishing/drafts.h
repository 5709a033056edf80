/* Several finishers may work in one run folder at once, on nodes that share no lock. Each writes
 * its results into a draft of its own, and they take turns to move those into place.
 *
 *   draft/draft/          the draft of MPI_Finalize
 *   draft-N-R/draft-N-R/  that of a recover; N stands for its node, and R is random
 *   publishing/NAME/      the draft whose turn it is
 *
 * A finisher takes the turn by renaming its outer folder to publishing/, which fails while that
 * holds another draft. If the other finisher died in its turn, the next renames that draft, and
 * completes the turn in its place. Every step of a turn is a rename into or out of the draft, so a
 * finisher that was only slow can do no more once its draft has another name. */
#pragma once

#include "finish/finish.h"

/* The inner folder of a new draft, not yet made. The caller frees it. */
char *draft_folder_for(const struct finishing *finishing);
void remove_draft(const struct finishing *finishing, const char *draft_folder);

/* Removes the drafts of finishers that are known to be dead. */
void remove_abandoned_drafts(const struct finishing *finishing);
/* For a run whose journal is gone, so that no draft can come to anything. */
void remove_all_drafts(const char *folder);

/* Returns the draft's new path, which the caller frees, or NULL with the cause in errno.
 * The turn lasts until remove_draft is given that path. */
char *take_turn(const struct finishing *finishing, const char *draft_folder);
