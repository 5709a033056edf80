/* Sums up the messages to and from each peer, so that most ranks can pair them without sorting. */
#pragma once

#include "finish/pairing/end_times.h"
#include "finish/survey/surveyor.h"

/* Fills the entry, or returns false for a channel that has no digest. */
bool digests_turn_to_channel(struct surveyor *self, struct digested_channel *recent,
                             struct envelope envelope, enum direction direction);

ALWAYS_INLINE void digests_add(struct surveyor *self, const struct message_end *end)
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
    uint64_t number = recent->length ? (*recent->length)++ : 0;
    digest->sum += hash_mix(recent->hash + number, end->bytes);
    digest->ticks += end_ticks(&self->call, end);
    digest->traced += end->id != 0;
    if (UNLIKELY(end->bytes == UNKNOWN_BYTES || !end->id || end->first_place != end->last_place))
        digest->irregular = true;
}
