/* A job's journals as a whole, for all code outside lib/journal. A `run_folder` holds the journal
 * folder, which is what `folder` means here. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

/* The caller frees it. */
char *journal_folder_in(const char *run_folder);
/* A run folder has one until its archive is known to be whole. */
bool journal_folder_exists(const char *run_folder);
/* Returns false with the cause in errno. */
bool journal_folder_make(const char *run_folder);

/* Removal has three steps. One rename retires the folder, so that a kill never leaves a part of a
 * journal; one that is gone counts as retired. Each rank removes its large files, and one the rest.
 */
bool journal_folder_retire(const char *run_folder);
void journal_remove_retired_rank(const char *run_folder, uint32_t rank);
void journal_remove_retired_folder(const char *run_folder);

/* A new folder for one rank's rings, which the caller frees. NULL with the cause in errno: ENODEV
 * if the parent's file system is not safe to map. */
char *journal_make_ring_folder(const char *parent);
/* Removes the rank's rings from a folder outside the run folder, and that too if it is empty. */
void journal_remove_rings(const char *ring_folder, uint32_t rank);

/* True for the first process of the job that asks. For the others errno is EEXIST. */
bool journal_claim_first_word(const char *run_folder);

struct journal_ranks {
    ARRAY(uint32_t) list;
};

/* The ranks that have a journal in the folder, in order. */
bool journal_list(const char *folder, struct journal_ranks *ranks, struct error *error);
/* Whether these, one or more, can be the journals of a job of that size. Each rank costs memory and
 * files, so a size that is out of all proportion to them is refused. */
bool journal_check_job(const char *folder, const struct journal_ranks *ranks, uint32_t world_size,
                       struct error *error);
/* Whether a rank of that number can still join: the run has a journal folder, and none of its. */
bool journal_is_vacant(const char *run_folder, uint32_t rank);
/* Whether the rank has left anything to read. One that was killed while it set up has not. */
bool journal_exists(const char *folder, uint32_t rank);
/* Whether the rank's process still runs, without reading its journal. */
bool journal_is_alive(const char *folder, uint32_t rank);
