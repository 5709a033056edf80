/* Carries a rank's numbered ends to the peers that have their other ends. */
#pragma once

#include "finish/pairing/channel_walk.h"

/* Set the rank, and zero the rest. */
struct end_outbox {
    struct finishing_rank *rank;
    struct numbered_end last;
    struct buffer message;
};

/* In the order of channel_walk_next. */
void end_outbox_add(struct end_outbox *outbox, const struct numbered_end *end);
void end_outbox_send(struct end_outbox *outbox);

/* Adds a message's ends under the channels of the rank that got it. Each has its number as `last`
 * and its state as `id`, and has a time only if the two ranks share a clock. `first` is the number
 * too, but a total sorts after all the ends of its channel. */
void take_peers_ends(const struct finishing_rank *rank, uint32_t from, struct cursor *message,
                     struct sorter *ends);
