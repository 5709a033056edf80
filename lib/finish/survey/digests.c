/* Sums up the messages to and from each peer, so that most ranks can pair them without sorting. */
#include "finish/survey/surveyor.h"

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
        if (!comm || (uint32_t)envelope.peer >= self->job->size)
            return;
        const char *value = map_at(digests, &(uint32_t){2 * envelope.peer + end->direction}, NULL);
        *recent =
            (struct digested_channel){envelope, end->direction, hash_mix(comm->name, envelope.tag),
                                      map_number(digests, value) + 1};
    }
    struct message_digest *digest = map_value(digests, recent->digest - 1);
    digest->sum += recent->hash;
    digest->traced += end->id != 0;
    digest->lacks_sizes |= end->bytes == UNKNOWN_BYTES;
    digest->irregular |= digest->lacks_sizes || !end->id || end->first_place != end->last_place;
}
