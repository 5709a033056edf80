/* A job's journals as a whole, for all code outside lib/journal. A `run_folder` holds the journal
 * folder, which is what `folder` means here. */
#pragma once

#include <stdbool.h>

/* The caller frees it. */
char *journal_folder_in(const char *run_folder);
/* A run folder has one until its archive is known to be whole. */
bool journal_folder_exists(const char *run_folder);
/* Returns false with the cause in errno. */
bool journal_folder_make(const char *run_folder);

/* Has this node look at the folder anew: its cache may still show one that another node has
 * removed, or lack that node's files. Returns false if the folder is gone. */
bool journal_folder_refresh(const char *run_folder);

/* Makes a second journal folder, which stays as `folder` is now while keepers go on writing there.
 * Both paths are absolute. Returns false with the cause in errno. */
bool journal_freeze(const char *folder, const char *frozen_folder);

/* Removal has two steps. One rename retires the folder, so that a kill never leaves a part of a
 * journal; one that is gone counts as retired. Its files go once the keepers have let go of them.
 */
bool journal_folder_retire(const char *run_folder);
/* Just the files of one node, which journal_node has named. */
void journal_remove_retired_node(const char *run_folder, const char *node);
void journal_remove_retired_folder(const char *run_folder);

/* True for the first process of the job that asks about the topic, which becomes the name of a
 * file. For the others errno is EEXIST. */
bool journal_claim_first_word(const char *folder, const char *topic);
