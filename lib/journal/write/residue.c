#include "journal/write/residue.h"

/* Whole words, which hash faster. */
struct own_channel {
    struct envelope envelope;
    uint32_t direction;
    uint64_t gap;
};

struct dropped_messages {
    int64_t count;
    uint64_t first_place, last_place;
};

void residue_start(struct residue *residue, size_t most_channels)
{
    *residue = (struct residue){.tallies = NO_TALLIES,
                                .channels = MAP_OF(struct own_channel, struct dropped_messages),
                                .unsettled = MAP_OF(uint64_t[2], struct slot[2]),
                                .most_channels = most_channels};
}

struct ring_loss *residue_loss(struct residue *residue, uint32_t ring)
{
    while (residue->losses.count <= ring)
        (void)ARRAY_PUSH(&residue->losses);
    return &residue->losses.items[ring];
}

static void forget(struct forgotten *forgotten, const struct message_end *message)
{
    struct envelope envelope = message->envelope;
    if (!forgotten->last_comm)
        *forgotten = (struct forgotten){UINT64_MAX, envelope.comm, envelope.tag, envelope.tag};
    LOWER(forgotten->after_id, message->first_place / 2);
    RAISE(forgotten->last_comm, envelope.comm);
    LOWER(forgotten->least_tag, envelope.tag);
    RAISE(forgotten->most_tag, envelope.tag);
}

/* Once a channel was refused, a newcomer might be that one, with a part of its count missing. */
static bool admits(const struct residue *residue, const struct own_channel *channel)
{
    if (residue->whole)
        return map_find(&residue->whole->channels, channel);
    return residue->channels.count < residue->most_channels &&
           !may_be_forgotten(&residue->forgotten, channel->envelope);
}

static void count_on_channel(struct residue *residue, const struct slot *slot,
                             const struct slot *end)
{
    struct message_end message;
    if (!message_end_of(slot, end, &message) || !message.envelope.comm)
        return;
    struct own_channel channel = {message.envelope, message.direction, residue->gap};
    struct dropped_messages *dropped = map_find(&residue->channels, &channel);
    if (!dropped) {
        if (!admits(residue, &channel)) {
            forget(&residue->forgotten, &message);
            return;
        }
        dropped = map_at(&residue->channels, &channel, NULL);
        dropped->first_place = message.first_place;
    }
    dropped->count += message.count;
    LOWER(dropped->first_place, message.first_place);
    RAISE(dropped->last_place, message.last_place);
}

/* Half a receive is kept as it is, since the other half may be in a ring or the spool. */
static void absorb_receive(struct residue *residue, const struct slot *slot, const struct slot *end)
{
    uint64_t key[] = {part_id(slot), residue->gap};
    bool first_half;
    struct slot *kept = map_at(&residue->unsettled, key, &first_half);
    if (first_half) {
        const struct slot *span = slot_companion(slot, end, SLOT_SPAN);
        kept[0] = slot_as(*slot, slot_kind(slot), SCOPE_NONE);
        if (span)
            kept[1] = slot_as(*span, SLOT_SPAN, SCOPE_NONE);
        return;
    }
    count_on_channel(residue, kept, kept + 2);
    count_on_channel(residue, slot, end);
    map_remove(&residue->unsettled, key);
}

static void absorb(struct residue *residue, struct ring_loss *loss, const struct slot *slots,
                   const struct slot *end)
{
    tallies_fold(&residue->tallies, slots, end);
    for (const struct slot *slot = slots; slot < end; slot++) {
        if (opens_or_settles_receive(slot))
            absorb_receive(residue, slot, end);
        else if (slot_is(slot, KIND_PART))
            count_on_channel(residue, slot, end);
        else if (loss && slot_kind(slot) == SLOT_THREAD)
            loss->thread = decode_boundary(slot).thread;
        else if (loss && slot_scope(slot) == SCOPE_TRACE)
            loss->calls += slot_calls(slot, end);
    }
}

void residue_absorb(struct residue *residue, struct ring_loss *loss, const struct slot *slots,
                    const struct slot *end)
{
    residue->absorbed_slots += end - slots;
    absorb(residue, loss, slots, end);
    if (residue->addition) {
        residue->addition->gap = residue->gap;
        absorb(residue->addition, NULL, slots, end);
        residue->addition->forgotten = residue->forgotten;
    }
}

void residue_forget_comms(struct residue *residue, const struct map *comms)
{
    for (size_t i = residue->channels.count; i-- > 0;) {
        struct own_channel channel = *(struct own_channel *)map_key(&residue->channels, i);
        if (map_find(comms, &channel.envelope.comm))
            map_remove(&residue->channels, &channel);
    }
}

void residue_encode(const struct residue *residue, struct slots *encoded)
{
    tallies_encode(&residue->tallies, encoded);
    for (size_t i = 0; i < residue->channels.count; i++) {
        const struct own_channel *channel = map_key(&residue->channels, i);
        const struct dropped_messages *dropped = map_value(&residue->channels, i);
        enum slot_kind kind =
            channel->direction == SENDING ? SLOT_DROPPED_SENDS : SLOT_DROPPED_RECVS;
        slots_add(encoded, part_slot(kind, SCOPE_NONE, 0, channel->envelope, dropped->count));
        slots_add(encoded,
                  plain_slot(SLOT_SPAN, SCOPE_NONE, 0, dropped->first_place, dropped->last_place));
    }
    for (size_t i = 0; i < residue->unsettled.count; i++) {
        const struct slot *kept = map_value(&residue->unsettled, i);
        slots_add(encoded, kept[0]);
        slots_add(encoded, kept[1]);
    }
    if (residue->forgotten.last_comm)
        slots_add(encoded, forgotten_slot(residue->forgotten));
}

static void free_counts(struct residue *residue)
{
    tallies_free(&residue->tallies);
    map_free(&residue->channels);
    map_free(&residue->unsettled);
}

void residue_begin_addition(struct residue *residue)
{
    residue_end_addition(residue);
    struct residue *addition = allocate(1, sizeof *addition);
    residue_start(addition, 0);
    addition->whole = residue;
    addition->forgotten = residue->forgotten;
    residue->addition = addition;
}

void residue_end_addition(struct residue *residue)
{
    if (residue->addition)
        free_counts(residue->addition);
    free(residue->addition);
    residue->addition = NULL;
}

void residue_clear(struct residue *residue)
{
    residue_end_addition(residue);
    free_counts(residue);
}

void residue_free(struct residue *residue)
{
    residue_clear(residue);
    ARRAY_FREE(&residue->losses);
}
