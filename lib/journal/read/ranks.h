/* Which ranks have a journal in a journal folder. Not for threads.
 *
 * What journal_list finds is remembered, and the functions for one rank go by that. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

struct journal_ranks {
    ARRAY(uint32_t) list;
};

/* In order. The ranks of a node whose state is damaged are unknown, so the first missing number
 * stands for them, and opening it gives the reason. */
bool journal_list(const char *folder, struct journal_ranks *ranks, struct error *error);
/* Whether these, one or more, can be the journals of a job of that size. Each rank costs memory and
 * files, so a size that is out of all proportion to them is refused. */
bool journal_check_job(const char *folder, const struct journal_ranks *ranks, uint32_t world_size,
                       struct error *error);
/* Whether a rank of that number can still join: the run has a journal folder, and none of its. */
bool journal_is_vacant(const char *run_folder, uint32_t rank);
/* Whether the rank has left anything to read. One that was killed while it set up has not. */
bool journal_exists(const char *folder, uint32_t rank);
/* Whether the rank has not got through MPI_Init, so that its journal cannot be opened. */
bool journal_is_starting(const char *folder, uint32_t rank);
/* The name of the node whose files have the rank, or with a NULL folder of this process's node.
 * NULL if there is none. The caller frees it. */
char *journal_node(const char *folder, uint32_t rank);
/* For a journal of version 1, whose rings may lie in a folder of the node's. */
void journal_remove_rings(const char *ring_folder, uint32_t rank);
