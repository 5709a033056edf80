/* The keeper: one process for each node and job, which writes the journals of the node's ranks.
 *
 * One thread saves, and may wait for a file server for any length of time. The others receive ranks
 * and see them end, and never touch the run folder. */
#pragma once

#include "base/error.h"

/* Serves the ranks that connect to `listener`, and ends the process once they are gone and saved.
 * Returns only if it cannot start. */
void keeper_run(int listener, const char *folder, const char *node, struct error *error);
