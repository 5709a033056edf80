/* The archive and the profiles in a draft, and their move into the run folder. */
#pragma once

#include "base/error.h"

/* In the run folder: a profile that had more calls than the one that came with a fuller archive. */
#define EARLIER_FOLDER "earlier"

/* Puts the draft's profile files on stable storage. One for which that fails is removed. */
bool results_sync_profiles(const char *draft_folder, const char *shown_folder, struct error *error);

enum move_outcome {
    MOVE_FAILED, /* with the cause in errno; another attempt goes on where this one stopped */
    MOVE_DONE,   /* and on stable storage */
    MOVE_REFUSED /* the run folder has fuller results, and keeps them */
};

/* Only in the draft's turn. The anchor goes first and comes last, so that no reader can take a mix
 * of two archives for a whole one. What is replaced ends up in the draft. */
enum move_outcome results_move(const char *draft_folder, const char *folder);
/* Whether the draft has no result left. */
bool results_are_moved(const char *draft_folder);
