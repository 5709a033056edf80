/* Reads a rank that may be running, and drafts its part of the next generation of the state.
 *
 * A slot moves from a ring to the outbox or the residue, and its definitions are older than it is.
 * So nothing is missed if they are read in this order: rings, residue, outbox, definitions. */
#pragma once

#include "keeper/clients.h"

/* A new piece lies in the batch, and this bit marks its offset as one in there. */
#define IN_BATCH (UINT64_C(1) << 63)

struct state_piece batch_add(struct buffer *batch, struct state_piece piece, const void *bytes);

/* Starts client->draft with the rank's rings and residue. False if the rank was too fast. */
bool snapshot_begin(struct clientele *clientele, struct client *client, struct buffer *batch);
/* Call it once the outbox was offered to the log. What the log lacks goes into the state if
 * `with_backlog`. */
bool snapshot_end(struct clientele *clientele, struct client *client, bool with_backlog,
                  struct buffer *batch);
