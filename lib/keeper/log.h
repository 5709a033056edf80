/* Appending the ranks' outboxes to the node's log. */
#pragma once

#include "keeper/clients.h"
#include "keeper/files.h"

/* Moves *log_bytes on and gives the ranks their receipts, as far as it gets. False with the cause
 * in errno. */
bool log_append(struct keeper_files *files, const struct clients *clients, uint64_t *log_bytes);
