/* Sums up the messages to and from each peer, so that most ranks can pair them without sorting.
 *
 * Ends are numbered on their channel as the journal lists them, and a receive is listed where it
 * completes. That may swap traced ends among themselves, which does not change whether all of them
 * pair. A traced end that is swapped with one outside the trace makes the digest irregular. */
#pragma once

#include "finish/pairing/end_times.h"
#include "finish/survey/surveyor.h"

/* Fills the entry, or returns false for a channel that has no digest. */
bool digests_turn_to_channel(struct surveyor *self, struct digested_channel *recent,
                             struct envelope envelope, enum direction direction);

void digests_add_outside(const struct digested_channel *channel, uint64_t place, int64_t count);

ALWAYS_INLINE void digests_add(struct surveyor *self, enum slot_kind kind,
                               const struct message_end *end)
{
    struct envelope envelope = end->envelope;
    size_t at = (envelope.comm + envelope.peer + 7 * (uint32_t)envelope.tag) %
                COUNT_OF(*self->recent_channels);
    struct digested_channel *recent = &self->recent_channels[end->direction][at];
    bool is_recent = recent->digest && recent->envelope.comm == envelope.comm &&
                     recent->envelope.peer == envelope.peer && recent->envelope.tag == envelope.tag;
    if (UNLIKELY(!is_recent) && !digests_turn_to_channel(self, recent, envelope, end->direction))
        return;
    struct message_digest *digest = recent->digest;
    if (UNLIKELY(end->first_place != end->last_place))
        digest->irregular = true;
    if (kind == SLOT_OUTSIDE_SENDS || kind == SLOT_OUTSIDE_RECVS) {
        digests_add_outside(recent, end->first_place, end->count);
        return;
    }
    uint64_t number = recent->length ? (*recent->length)++ : 0;
    digest->sum += hash_mix(recent->hash + number, end->bytes);
    digest->ticks += end_ticks(&self->call, end);
    digest->traced += end->id != 0;
    RAISE(digest->last_traced_place, end->first_place);
    if (UNLIKELY(end->bytes == UNKNOWN_BYTES || !end->id ||
                 end->first_place < digest->last_outside_place))
        digest->irregular = true;
}
