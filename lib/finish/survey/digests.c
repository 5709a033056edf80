#include "finish/survey/digests.h"

enum { MOST_COUNTED_CHANNELS = 4096 };

/* Beyond the limit, every end counts as the first on its channel. If the peer counts it otherwise,
 * the digests merely disagree. */
static uint64_t *length_of(struct map *lengths, uint64_t key)
{
    return lengths->count < MOST_COUNTED_CHANNELS ? map_at(lengths, &key, NULL)
                                                  : map_find(lengths, &key);
}

bool digests_turn_to_channel(struct surveyor *self, struct digested_channel *recent,
                             struct envelope envelope, enum direction direction)
{
    const struct comm_definition *comm = comm_defined(&self->journal->definitions, envelope.comm);
    self->has_foreign_receives |= !comm && direction == RECEIVING;
    if (!comm || (uint32_t)envelope.peer >= self->job->size)
        return false;
    struct map *digests = &self->survey->digests;
    size_t buckets_before = digests->bucket_count + self->lengths.bucket_count;
    uint32_t side = 2 * (uint32_t)envelope.peer + direction;
    uint64_t hash = hash_mix(comm->name, envelope.tag);
    struct digested_channel channel = {envelope, hash, map_at(digests, &side, NULL),
                                       length_of(&self->lengths, hash_mix(hash, side))};
    /* A map that grows moves its values. */
    if (digests->bucket_count + self->lengths.bucket_count != buckets_before)
        memset(self->recent_channels, 0, sizeof self->recent_channels);
    *recent = channel;
    return true;
}

void digests_add_outside(const struct digested_channel *channel, uint64_t place, int64_t count)
{
    struct message_digest *digest = channel->digest;
    if (!channel->length || count <= 0 || place < digest->last_traced_place)
        digest->irregular = true;
    else
        *channel->length += count;
    /* A product, since the two ranks may have cut their counts at different points. */
    digest->sum += count * (channel->hash | 1);
    RAISE(digest->last_outside_place, place);
}
