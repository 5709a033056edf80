/* Finds which messages have both ends in the archive.
 *
 * The nth send on a channel meets its nth receive. Two ranks first compare digests, which settles a
 * run without bracket edges. Where they differ, each sorts its ends by channel, tells the other
 * which numbers it has in the trace, and keeps those that both have.
 *
 * A message that the tracer did not see shifts the later numbers on its channel. So if one pair has
 * two sizes or arrives before it left, or the two ranks' totals show such a message, no pair on
 * that channel is trusted. */
#pragma once

#include "finish/survey/survey.h"

/* The steps in their order, after the survey. */
void pairing_start(struct finishing_rank *rank);
void send_digests(struct finishing_rank *rank);
void receive_digests(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void send_runs(struct finishing_rank *rank);
void receive_runs(struct finishing_rank *rank, uint32_t from, struct cursor *message);
void pair_messages(struct finishing_rank *rank);
void note_missing_arrows(struct finishing_rank *rank);
void pairing_free(struct pairing *pairing);

enum pairing_result {
    END_PAIRED,
    END_UNPAIRED,  /* the other end is outside the trace */
    END_AMBIGUOUS, /* which end is the other is unknown */
    END_LOST       /* the receive failed, was freed, never completed or was never made */
};

/* Whether pairing_result_of gives END_PAIRED for every id. */
bool pairing_is_complete(const struct pairing *pairing);
/* For later phases. Both take the id of a traced send or receive. */
enum pairing_result pairing_result_of(const struct pairing *pairing, uint64_t id);
/* The size that the sender gave for a receive of UNKNOWN_BYTES, or that again. */
uint64_t pairing_learned_size(const struct pairing *pairing, uint64_t id);
