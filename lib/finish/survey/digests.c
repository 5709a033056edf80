/* Sums up the messages to and from each peer, so that most ranks can pair them without sorting. */
#include "finish/pairing/end_times.h"
#include "finish/survey/surveyor.h"

enum { MOST_COUNTED_CHANNELS = 4096 };

/* Beyond the limit, every end counts as the first on its channel. If the peer counts it otherwise,
 * the digests merely disagree. */
static size_t length_entry(struct map *lengths, uint64_t key)
{
    const void *entry = lengths->count < MOST_COUNTED_CHANNELS ? map_at(lengths, &key, NULL)
                                                               : map_find(lengths, &key);
    return entry ? map_number(lengths, entry) + 1 : 0;
}

void digests_add(struct surveyor *self, const struct message_end *end)
{
    struct envelope envelope = end->envelope;
    size_t at =
        (envelope.comm + 2 * (envelope.peer + 7 * (uint32_t)envelope.tag) + end->direction) %
        COUNT_OF(self->recent_channels);
    struct digested_channel *recent = &self->recent_channels[at];
    struct map *digests = &self->survey->digests;
    if (!recent->digest || recent->direction != end->direction ||
        memcmp(&recent->envelope, &envelope, sizeof envelope) != 0) {
        const struct comm_definition *comm =
            comm_defined(&self->journal->definitions, envelope.comm);
        self->has_foreign_receives |= !comm && end->direction == RECEIVING;
        if (!comm || (uint32_t)envelope.peer >= self->job->size)
            return;
        const char *value =
            map_at(digests, &(uint32_t){2 * (uint32_t)envelope.peer + end->direction}, NULL);
        uint64_t hash = hash_mix(comm->name, envelope.tag);
        *recent = (struct digested_channel){
            envelope, end->direction, hash, map_number(digests, value) + 1,
            length_entry(&self->lengths,
                         hash_mix(hash, 2 * (uint32_t)envelope.peer + end->direction))};
    }
    struct message_digest *digest = map_value(digests, recent->digest - 1);
    uint64_t number =
        recent->length ? (*(uint64_t *)map_value(&self->lengths, recent->length - 1))++ : 0;
    digest->sum += hash_mix(recent->hash + number, end->bytes);
    digest->ticks += end_ticks(&self->call, end);
    digest->traced += end->id != 0;
    digest->irregular |=
        end->bytes == UNKNOWN_BYTES || !end->id || end->first_place != end->last_place;
}
