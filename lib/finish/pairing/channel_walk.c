#include "finish/pairing/channel_walk.h"

#include "finish/pairing/end_times.h"

/* In the id of a sorted end; a true id has 40 bits. */
#define FAILED (UINT64_C(1) << 59)
#define FREED (UINT64_C(1) << 60)
#define PERHAPS_FORGOTTEN (UINT64_C(1) << 61)
#define UNCERTAIN (UINT64_C(1) << 62)
#define DROPPED (UINT64_C(1) << 63)
#define TRUE_ID (FAILED - 1)

struct directed_envelope {
    struct envelope envelope;
    uint32_t direction;
};

/* A receive that never completed, or a call that was cut off, may or may not have taken a message.
 * The ends at all later places on its channels then have uncertain numbers. */
struct end_collector {
    struct finishing_rank *rank;
    struct journal *journal;
    const struct id_set *wanted;
    struct sorter *ends;
    /* From a channel, perhaps with wildcards, to the place of the first such call. */
    struct map uncertain_after;
    uint64_t all_uncertain_from;
    struct forgotten forgotten;
    struct slot call;                   /* the one that the parts belong to, or zeros */
    const struct comm_definition *comm; /* the last that was looked up */
    bool has_deadline, past_deadline;
    uint64_t deadline_ticks; /* after it, some thread's calls are unknown */
};

static void mark_uncertain(struct end_collector *self, struct envelope envelope,
                           enum direction direction, uint64_t place)
{
    bool added;
    uint64_t *first =
        map_at(&self->uncertain_after, &(struct directed_envelope){envelope, direction}, &added);
    if (added || place < *first)
        *first = place;
}

static bool is_uncertain(const struct end_collector *self, const struct message_end *end)
{
    for (int wildcards = 0; self->uncertain_after.count && wildcards < 4; wildcards++) {
        struct directed_envelope key = {end->envelope, end->direction};
        if (wildcards & 1)
            key.envelope.peer = PEER_ANY;
        if (wildcards & 2)
            key.envelope.tag = TAG_ANY;
        const uint64_t *first = map_find(&self->uncertain_after, &key);
        if (first && end->last_place > *first)
            return true;
    }
    return end->last_place >= self->all_uncertain_from || self->past_deadline;
}

static void mark_open_receives(const struct slot *slots, const struct slot *end, void *context)
{
    struct end_collector *self = context;
    for (const struct slot *slot = slots; slot < end; slot++)
        if (slot_kind(slot) == SLOT_IRECV && opens_or_settles_receive(slot) &&
            id_set_has(&self->rank->survey->open_receives, part_id(slot)))
            mark_uncertain(self, part_envelope(slot), RECEIVING, 2 * part_id(slot));
}

static void mark_unfinished(struct end_collector *self, const struct ring_view *ring)
{
    const struct ring_header *header = &ring->header;
    for (uint64_t i = 0; ring_view_in_call(ring) && i < header->intent_count && i < MAX_INTENTS;
         i++) {
        const struct slot *intent = &header->intents[i];
        enum direction direction = slot_is(intent, KIND_SEND) ? SENDING : RECEIVING;
        /* A request whose post is in the trace is only being waited for. */
        if (slot_is(intent, KIND_SEND | KIND_RECEIVE) && part_id(intent) &&
            !id_set_has(&self->rank->survey->half_traced, part_id(intent)))
            mark_uncertain(self, part_envelope(intent), direction, 2 * part_id(intent));
    }
}

static void mark_uncertain_channels(struct end_collector *self)
{
    struct journal *journal = self->journal;
    if (self->rank->survey->open_receives.count)
        journal_read(journal, mark_open_receives, self, &self->rank->error);
    ARRAY_EACH (ring, &journal->rings) {
        if (journal->rings.count == 1 ||
            (journal->definitions.ending & ENDED_IN_FINALIZE && ring->source != RING_UNSEEN))
            continue;
        mark_unfinished(self, ring);
        if (ring->source == RING_UNSEEN) {
            self->all_uncertain_from = 0;
        } else if (ring->source == RING_COPY &&
                   (!self->has_deadline ||
                    ticks_between(self->deadline_ticks, ring->header.anchor.ticks) < 0)) {
            self->has_deadline = true;
            self->deadline_ticks = ring->header.anchor.ticks;
        }
    }
}

/* 0 for any other receive. */
static uint64_t marked_if_lost(const struct survey *survey, uint64_t id)
{
    if (id_set_has(&survey->lost_receives[RECEIVE_FAILED], id))
        return id | FAILED;
    return id_set_has(&survey->lost_receives[RECEIVE_FREED], id) ? id | FREED : 0;
}

static void collect_ends(const struct slot *slots, const struct slot *end, void *context)
{
    struct end_collector *self = context;
    struct finishing_rank *rank = self->rank;
    for (const struct slot *slot = slots; slot < end; slot++) {
        enum slot_kind kind = slot_kind(slot);
        struct message_end message;
        follow_calls(&self->call, slot);
        if (self->has_deadline && kind_is(kind, KIND_RETURNED))
            self->past_deadline = ticks_between(self->deadline_ticks, event_end(slot)) > 0;
        /* The first is the latest. Earlier ones hold for what follows only within one ring. */
        if (kind == SLOT_FORGOTTEN &&
            (self->journal->rings.count == 1 || !self->forgotten.last_comm))
            self->forgotten = forgotten_in(slot);
        if (kind == SLOT_GAP && self->journal->incomplete)
            self->all_uncertain_from = 0;
        if (!kind_is(kind, KIND_PART) || !message_end_of(slot, end, &message))
            continue;
        uint32_t key = 2 * (uint32_t)message.envelope.peer + message.direction;
        if (!self->comm || self->comm->id != message.envelope.comm)
            self->comm = comm_defined(&self->journal->definitions, message.envelope.comm);
        const struct comm_definition *comm = self->comm;
        if (!id_set_has(self->wanted, key) || !comm)
            continue;
        uint64_t id = kind == SLOT_RECV_DONE && id_set_has(&rank->survey->half_traced, message.id)
                          ? 0
                          : message.id;
        if (kind == SLOT_RECV_DONE && !id)
            id = marked_if_lost(rank->survey, part_id(slot));
        if (id && is_uncertain(self, &message))
            id |= UNCERTAIN;
        if (id && message.last_place > 2 * self->forgotten.after_id &&
            may_be_forgotten(&self->forgotten, message.envelope))
            id |= PERHAPS_FORGOTTEN;
        /* A channel that was counted between two slow steps may be forgotten after the next. */
        if ((kind == SLOT_DROPPED_SENDS || kind == SLOT_DROPPED_RECVS) &&
            !self->journal->kept_steps)
            id = DROPPED;
        sorter_add(self->ends,
                   (struct sorted_end){.channel = {message.envelope.tag, key, comm->name},
                                       .first = message.first_place,
                                       .count = message.count,
                                       .last = message.last_place,
                                       .id = id,
                                       .bytes = message.bytes,
                                       .ticks = end_ticks(&self->call, &message)});
    }
}

void sort_own_ends(struct finishing_rank *rank, const struct id_set *wanted, struct sorter *ends)
{
    struct end_collector collector = {.rank = rank,
                                      .journal = rank_journal(rank),
                                      .wanted = wanted,
                                      .ends = ends,
                                      .uncertain_after = MAP_OF(struct directed_envelope, uint64_t),
                                      .all_uncertain_from = UINT64_MAX};
    if (!collector.journal)
        return;
    /* With several threads, what one of them lost may come before what any other did. */
    if (collector.journal->incomplete && collector.journal->rings.count > 1)
        collector.all_uncertain_from = 0;
    if (rank->survey->order_end & ORDER_HIDES)
        collector.all_uncertain_from = 0;
    mark_uncertain_channels(&collector);
    journal_read(collector.journal, collect_ends, &collector, &rank->error);
    map_free(&collector.uncertain_after);
    journal_close(collector.journal);
}

struct channel_walk channel_walk_start(struct sorter *ends)
{
    struct channel_walk walk = {.ends = ends, .channel.peer_and_direction = UINT32_MAX};
    sorter_rewind(ends);
    walk.has_next = sorter_next(ends, &walk.next);
    return walk;
}

bool channel_walk_next(struct channel_walk *walk, struct numbered_end *found)
{
    while (walk->has_next || walk->owes_total) {
        if (walk->owes_total &&
            (!walk->has_next || compare_channels(&walk->channel, &walk->next.channel))) {
            walk->owes_total = false;
            *found = (struct numbered_end){walk->channel, walk->count, .state = STATE_TOTAL};
            if (walk->latest_place != LAST_PLACE)
                return true;
            continue;
        }
        struct sorted_end end = walk->next;
        walk->has_next = sorter_next(walk->ends, &walk->next);
        if (compare_channels(&walk->channel, &end.channel)) {
            walk->channel = end.channel;
            walk->count = walk->latest_place = walk->cancelled_place = 0;
            walk->has_dropped_count = false;
        }
        bool overlaps = end.first <= walk->latest_place ||
                        (walk->has_next && !compare_channels(&end.channel, &walk->next.channel) &&
                         walk->next.first <= end.last);
        bool forgotten = (end.id & PERHAPS_FORGOTTEN) && !walk->has_dropped_count;
        /* The span of a call that never returned is endless. */
        bool after_unknown = forgotten || end.id & UNCERTAIN || walk->latest_place == LAST_PLACE;
        enum end_state state = after_unknown     ? STATE_AFTER_UNKNOWN
                               : overlaps        ? STATE_AMONG_THREADS
                               : end.id & FAILED ? STATE_RECEIVE_FAILED
                               : end.id & FREED  ? STATE_RECEIVE_FREED
                                                 : STATE_SOUND;
        *found = (struct numbered_end){.channel = end.channel,
                                       .number = walk->count,
                                       .bytes = end.bytes,
                                       .id = end.id & TRUE_ID,
                                       .ticks = end.ticks,
                                       .state = state,
                                       .cancelled = end.first == walk->cancelled_place};
        walk->count += end.count;
        walk->has_dropped_count |= end.id == DROPPED;
        if (end.count < 0 && end.id != DROPPED)
            walk->cancelled_place = end.first;
        else if (end.last > walk->latest_place)
            walk->latest_place = end.last;
        if (found->id)
            return walk->owes_total = true;
    }
    return false;
}
