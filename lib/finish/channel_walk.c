#include "finish/channel_walk.h"

/* In the id of a sorted end; a true id has 40 bits. */
#define PERHAPS_FORGOTTEN (UINT64_C(1) << 61)
#define UNCERTAIN (UINT64_C(1) << 62)
#define DROPPED (UINT64_C(1) << 63)

struct doubt_key {
    struct envelope envelope;
    uint32_t direction;
};

/* Something may or may not have taken a message, so all later places on its channels are in doubt.
 */
struct collector {
    struct rank_work *rank;
    struct journal *journal;
    struct map doubts; /* from a channel, perhaps with wildcards, to the first such place */
    uint64_t doubt_of_all;
    struct forgotten forgotten;
    bool has_deadline, past_deadline;
    uint64_t deadline_ticks; /* after it, some thread's calls are unknown */
};

static void doubt(struct collector *self, struct envelope envelope, enum direction direction,
                  uint64_t place)
{
    bool added;
    uint64_t *first = map_at(&self->doubts, &(struct doubt_key){envelope, direction}, &added);
    if (added || place < *first)
        *first = place;
}

static bool is_in_doubt(const struct collector *self, const struct message_end *end)
{
    for (int wildcards = 0; self->doubts.count && wildcards < 4; wildcards++) {
        struct doubt_key key = {end->envelope, end->direction};
        if (wildcards & 1)
            key.envelope.peer = PEER_ANY;
        if (wildcards & 2)
            key.envelope.tag = TAG_ANY;
        const uint64_t *first = map_find(&self->doubts, &key);
        if (first && end->last_place > *first)
            return true;
    }
    return end->last_place >= self->doubt_of_all || self->past_deadline;
}

static void doubt_unsettled(const struct slot *slots, const struct slot *end, void *context)
{
    struct collector *self = context;
    for (const struct slot *slot = slots; slot < end; slot++)
        if (slot_kind(slot) == SLOT_IRECV && opens_or_settles_receive(slot) &&
            id_set_has(&self->rank->unsettled, part_id(slot)))
            doubt(self, part_envelope(slot), RECEIVING, 2 * part_id(slot));
}

static void doubt_unfinished(struct collector *self, const struct ring_view *ring)
{
    const struct ring_header *header = &ring->header;
    for (uint64_t i = 0; ring_view_in_call(ring) && i < header->intent_count && i < MAX_INTENTS;
         i++) {
        const struct slot *intent = &header->intents[i];
        enum slot_kind kind = slot_kind(intent);
        bool sending = kind == SLOT_SEND || kind == SLOT_ISEND,
             receiving = kind == SLOT_RECV || kind == SLOT_IRECV;
        /* A request whose post is in the trace is only being waited for. */
        if ((sending || receiving) && part_id(intent) &&
            !id_set_has(&self->rank->lone, part_id(intent)))
            doubt(self, part_envelope(intent), sending ? SENDING : RECEIVING, 2 * part_id(intent));
    }
}

static void find_doubts(struct collector *self)
{
    struct journal *journal = self->journal;
    if (self->rank->unsettled.count)
        journal_read(journal, doubt_unsettled, self, &self->rank->error);
    ARRAY_EACH (ring, &journal->rings) {
        if (journal->rings.count == 1 ||
            (journal->definitions.ending & ENDED_IN_FINALIZE && ring->source != RING_UNSEEN))
            continue;
        doubt_unfinished(self, ring);
        if (ring->source == RING_UNSEEN) {
            self->doubt_of_all = 0;
        } else if (ring->source == RING_COPY &&
                   (!self->has_deadline ||
                    ticks_between(self->deadline_ticks, ring->header.anchor.ticks) < 0)) {
            self->has_deadline = true;
            self->deadline_ticks = ring->header.anchor.ticks;
        }
    }
}

static void collect_ends(const struct slot *slots, const struct slot *end, void *context)
{
    struct collector *self = context;
    struct rank_work *rank = self->rank;
    for (const struct slot *slot = slots; slot < end; slot++) {
        enum slot_kind kind = slot_kind(slot);
        struct message_end message;
        if (self->has_deadline && (kind == SLOT_CALL || kind == SLOT_CALL_LEAVE))
            self->past_deadline =
                ticks_between(self->deadline_ticks, event_begin(slot) + event_duration(slot)) > 0;
        if (kind == SLOT_FORGOTTEN)
            self->forgotten = forgotten_in(slot);
        if (kind == SLOT_GAP && self->journal->incomplete)
            self->doubt_of_all = 0;
        if (!slot_is_part(slot) || !message_end_of(slot, end, &message))
            continue;
        uint32_t key = 2 * message.envelope.peer + message.direction;
        const struct digest *digest = map_find(&rank->digests, &key);
        const struct comm_definition *comm =
            comm_defined(&self->journal->definitions, message.envelope.comm);
        if (!digest || !digest->traced || digest->agreed || !comm)
            continue;
        uint64_t id =
            kind == SLOT_RECV_DONE && id_set_has(&rank->lone, message.id) ? 0 : message.id;
        if (id && is_in_doubt(self, &message))
            id |= UNCERTAIN;
        if (id && message.last_place > 2 * self->forgotten.after_id &&
            may_be_forgotten(&self->forgotten, message.envelope))
            id |= PERHAPS_FORGOTTEN;
        if (kind == SLOT_DROPPED_SENDS || kind == SLOT_DROPPED_RECVS)
            id = DROPPED;
        sorter_add(&rank->own_ends, (struct sorted_end){{key, message.envelope.tag, comm->name},
                                                        message.first_place,
                                                        message.last_place,
                                                        message.count,
                                                        id,
                                                        message.bytes});
    }
}

void sort_own_ends(struct rank_work *rank)
{
    struct collector collector = {.rank = rank,
                                  .journal = rank_journal(rank),
                                  .doubts = MAP_OF(struct doubt_key, uint64_t),
                                  .doubt_of_all = UINT64_MAX};
    if (!collector.journal)
        return;
    /* With several threads, what one of them lost may come before what any other did. */
    if (rank->lost_calls && collector.journal->rings.count > 1)
        collector.doubt_of_all = 0;
    find_doubts(&collector);
    journal_read(collector.journal, collect_ends, &collector, &rank->error);
    map_free(&collector.doubts);
    journal_close(collector.journal);
}

struct channel_walk channel_walk_start(struct rank_work *rank)
{
    struct channel_walk walk = {.rank = rank, .channel.peer_and_direction = UINT32_MAX};
    sorter_rewind(&rank->own_ends);
    walk.has_next = sorter_next(&rank->own_ends, &walk.next);
    return walk;
}

bool channel_walk_next(struct channel_walk *walk, struct numbered_end *found)
{
    while (walk->has_next) {
        struct sorted_end end = walk->next;
        walk->has_next = sorter_next(&walk->rank->own_ends, &walk->next);
        if (compare_channels(&walk->channel, &end.channel)) {
            walk->channel = end.channel;
            walk->count = walk->blurred_until = walk->cancelled_place = 0;
            walk->has_dropped_count = false;
        }
        bool blurred = end.first <= walk->blurred_until ||
                       (walk->has_next && !compare_channels(&end.channel, &walk->next.channel) &&
                        walk->next.first <= end.last);
        bool forgotten = (end.id & PERHAPS_FORGOTTEN) && !walk->has_dropped_count;
        *found = (struct numbered_end){.channel = end.channel,
                                       .number = walk->count,
                                       .bytes = end.bytes,
                                       .id = end.id & ~(PERHAPS_FORGOTTEN | UNCERTAIN | DROPPED),
                                       .uncertain = blurred || forgotten || end.id & UNCERTAIN,
                                       .cancelled = end.first == walk->cancelled_place};
        walk->count += end.count;
        walk->has_dropped_count |= end.id == DROPPED;
        if (end.count < 0 && end.id != DROPPED)
            walk->cancelled_place = end.first;
        else if (end.last > walk->blurred_until)
            walk->blurred_until = end.last;
        if (found->id)
            return true;
    }
    return false;
}
