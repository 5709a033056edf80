#include "finish/pairing/pairing.h"

#include "finish/pairing/end_stream.h"
#include "finish/pairing/end_times.h"

/* Why ends have no arrows: a bit for each enum end_state, and these. */
enum {
    CAUSE_CONTRADICTION = 1 << END_STATES,
    CAUSE_NEVER_RECEIVED = 2 << END_STATES,
    CAUSE_RECEIVER_ENDED_EARLY = 4 << END_STATES
};

/* What a receiver can say of a send that has no partner in its trace. */
enum missing_receive {
    RECEIVE_OUTSIDE,
    RECEIVE_NEVER_MADE,
    RECEIVE_OUTSIDE_OR_NEVER,
    MISSING_RECEIVES
};

struct receivers_word {
    uint64_t lost_wildcards; /* receives whose channel is unknown */
    enum missing_receive missing;
};

struct pairing {
    /* Of 2 * peer + direction: has traced messages, and the digests have not agreed. */
    struct id_set to_sort;
    ARRAY(uint32_t) senders; /* those whose sends may lack a partner here */
    struct map receivers;    /* from a peer to its struct receivers_word, if it gave one */
    struct sorter own_ends, peers_ends;
    struct id_set unpaired, ambiguous, lost, unreceived;
    const struct id_set *lost_here;       /* the survey's */
    const struct id_set *never_completed; /* likewise; NULL if unknown */
    struct map learned_sizes;             /* from the id of a receive */
};

static bool has_lost_receives(const struct survey *survey)
{
    return survey->lost_receives[RECEIVE_FAILED].count ||
           survey->lost_receives[RECEIVE_FREED].count;
}

void pairing_start(struct finishing_rank *rank)
{
    struct pairing *self = rank->pairing = allocate(1, sizeof *self);
    self->lost_here = rank->survey->lost_receives;
    self->never_completed = rank->survey->is_whole ? &rank->survey->open_receives : NULL;
    self->receivers = (struct map)MAP_OF(uint32_t, struct receivers_word);
    self->learned_sizes = (struct map)MAP_OF(uint64_t, uint64_t);
    self->own_ends = self->peers_ends = (struct sorter){
        .scratch = &rank->job->scratch, .error = &rank->error, .most_in_memory = SORTER_ITEMS};
    /* Peers' ends arrive for all ranks of a process at once, so they share one allowance. */
    size_t share = SORTER_ITEMS / rank->job->finishing->exchange->rank_count;
    self->peers_ends.most_in_memory = share > 64 ? share : 64;
    for (size_t i = 0; i < rank->survey->digests.count; i++) {
        uint32_t key = *(uint32_t *)map_key(&rank->survey->digests, i);
        const struct message_digest *digest = map_value(&rank->survey->digests, i);
        if (digest->traced || (key % 2 == RECEIVING && has_lost_receives(rank->survey)))
            id_set_add(&self->to_sort, key);
    }
}

/* Digests cannot show that no single pair is impossible. So they serve only a rank that is known to
 * have no way of hiding a message. */
static bool is_regular(const struct survey *survey, const struct message_digest *digest,
                       enum direction direction)
{
    return !digest->irregular && !survey->has_gap &&
           (survey->order_end & (ORDER_ENDED | ORDER_MAY_HIDE | ORDER_HIDES)) == ORDER_ENDED &&
           !(direction == RECEIVING && survey->open_receives.count);
}

void send_digests(struct finishing_rank *rank)
{
    const struct survey *survey = rank->survey;
    for (size_t i = 0; i < survey->digests.count; i++) {
        uint32_t key = *(uint32_t *)map_key(&survey->digests, i);
        const struct message_digest *digest = map_value(&survey->digests, i);
        if (!digest->traced)
            continue;
        struct buffer message = {0};
        buffer_put_number(&message, key % 2);
        buffer_put_number(&message, digest->sum);
        buffer_put_number(&message, is_regular(survey, digest, key % 2) ? digest->traced : 0);
        buffer_put_number(&message, digest->ticks);
        buffer_put_number(&message, survey->clock_identity);
        rank_send(rank, key / 2, message);
    }
}

void receive_digests(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    const struct survey *survey = rank->survey;
    enum direction direction = !cursor_number(message);
    uint32_t key = 2 * from + direction;
    uint64_t sum = cursor_number(message), traced = cursor_number(message),
             ticks = cursor_number(message);
    bool one_clock = cursor_number(message) == survey->clock_identity;
    const struct message_digest *digest = map_find(&survey->digests, &key);
    bool agree = digest && traced && is_regular(survey, digest, direction) && digest->sum == sum &&
                 digest->traced == traced;
    if (direction == RECEIVING && (!agree || survey->lost_wildcards))
        *ARRAY_PUSH(&rank->pairing->senders) = from;
    if (!agree)
        return;
    if (!one_clock || !(direction == SENDING ? arrives_before_it_left(digest->ticks, ticks)
                                             : arrives_before_it_left(ticks, digest->ticks)))
        id_set_toggle(&rank->pairing->to_sort, key);
}

static enum missing_receive missing_receive_from(const struct survey *survey, uint32_t sender)
{
    const struct message_digest *digest =
        map_find(&survey->digests, &(uint32_t){2 * sender + RECEIVING});
    if (survey->counts_all_receives &&
        !(digest && (digest->irregular || digest->last_outside_place)))
        return RECEIVE_NEVER_MADE;
    return survey->traced && survey->ending == ENDING_CUT_SHORT ? RECEIVE_OUTSIDE_OR_NEVER
                                                                : RECEIVE_OUTSIDE;
}

/* A message that is one number is a receiver's word. */
static void tell_senders(struct finishing_rank *rank)
{
    ARRAY_EACH (sender, &rank->pairing->senders) {
        uint64_t word = MISSING_RECEIVES * rank->survey->lost_wildcards +
                        missing_receive_from(rank->survey, *sender);
        if (!word)
            continue;
        struct buffer message = {0};
        buffer_put_number(&message, word);
        rank_send(rank, *sender, message);
    }
}

/* A total has its rank's enum order_end_flags as its bytes. */
void send_runs(struct finishing_rank *rank)
{
    struct pairing *self = rank->pairing;
    unsigned order_end = rank->survey->order_end;
    tell_senders(rank);
    if (!self->to_sort.count)
        return;
    sort_own_ends(rank, &self->to_sort, &self->own_ends);
    struct end_outbox outbox = {.rank = rank};
    struct channel_walk walk = channel_walk_start(&self->own_ends);
    for (struct numbered_end end; channel_walk_next(&walk, &end);) {
        if (end.state == STATE_TOTAL)
            end.bytes = order_end;
        if (end.state == STATE_TOTAL ? order_end & ORDER_COMPLETE : !end.cancelled)
            end_outbox_add(&outbox, &end);
    }
    end_outbox_send(&outbox);
    if (rank->job->finishing->exchange->rank_count > 1)
        sorter_rest(&self->own_ends);
}

void receive_runs(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    struct cursor rest = *message;
    uint64_t first = cursor_number(&rest);
    if (rest.left)
        take_peers_ends(rank, from, message, &rank->pairing->peers_ends);
    else
        *(struct receivers_word *)map_at(&rank->pairing->receivers, &from, NULL) =
            (struct receivers_word){first / MISSING_RECEIVES, first % MISSING_RECEIVES};
}

/* Goes through a rank's ends and its peers' side by side. */
struct pair_walk {
    struct channel_walk own;
    struct sorter *peers;
    struct sorted_end next, passed; /* of the peers' */
    bool has_next;
};

static struct pair_walk pair_walk_start(struct pairing *self)
{
    struct pair_walk walk = {.own = channel_walk_start(&self->own_ends),
                             .peers = &self->peers_ends};
    sorter_rewind(walk.peers);
    walk.has_next = sorter_next(walk.peers, &walk.next);
    return walk;
}

/* NULL if the peer has no end with that number. But once its numbers are unknown, any of its ends
 * may be the one. */
static const struct sorted_end *partner_of(struct pair_walk *walk, const struct numbered_end *end)
{
    for (; walk->has_next; walk->has_next = sorter_next(walk->peers, &walk->next)) {
        int order =
            compare_channels(&walk->next.channel, &end->channel)
                ?: ORDER(walk->next.first, end->state == STATE_TOTAL ? LAST_PLACE : end->number);
        if (!order)
            return &walk->next;
        if (order > 0)
            break;
        walk->passed = walk->next;
    }
    bool unknown = end->state != STATE_TOTAL && walk->passed.id == STATE_AFTER_UNKNOWN &&
                   !compare_channels(&walk->passed.channel, &end->channel);
    return unknown ? &walk->passed : NULL;
}

/* For an end without a partner; returns any cause. A wildcard that the peer lost has no channel,
 * and may have taken any message beyond those that the peer has counted. */
static unsigned judge_lone_end(struct pairing *self, const struct pair_walk *walk,
                               const struct numbered_end *end)
{
    uint32_t key = end->channel.peer_and_direction;
    struct receivers_word *word = map_find(&self->receivers, &(uint32_t){key / 2});
    bool is_counted = walk->has_next && !compare_channels(&walk->next.channel, &end->channel) &&
                      walk->next.last > end->number;
    if (key % 2 != SENDING || !word || is_counted || end->channel.tag < 0) {
        id_set_add(&self->unpaired, end->id);
        return 0;
    }
    if (word->lost_wildcards) {
        word->lost_wildcards--;
        id_set_add(&self->lost, end->id);
        return 0;
    }
    id_set_add(word->missing == RECEIVE_NEVER_MADE ? &self->unreceived : &self->unpaired, end->id);
    return word->missing == RECEIVE_OUTSIDE_OR_NEVER ? CAUSE_RECEIVER_ENDED_EARLY : 0;
}

/* Whether one side must have missed a message. More sends than receives prove nothing by
 * themselves, since a program may leave its last messages unreceived. */
static bool totals_contradict(const struct numbered_end *total, unsigned own_flags,
                              const struct sorted_end *peers_total)
{
    if (!(own_flags & ORDER_COMPLETE) || total->number == peers_total->last)
        return false;
    bool own_is_short = total->number < peers_total->last;
    unsigned short_side = own_is_short ? own_flags : peers_total->bytes,
             long_side = own_is_short ? peers_total->bytes : own_flags;
    bool lacks_sends = own_is_short == (total->channel.peer_and_direction % 2 == SENDING);
    return (short_side & ORDER_MAY_HIDE) || (lacks_sends && !(long_side & ORDER_FREED_RECEIVES));
}

/* Both ranks come to the same answer. */
static bool contradict(const struct numbered_end *end, const struct sorted_end *partner)
{
    if (end->bytes != partner->bytes && end->bytes != UNKNOWN_BYTES &&
        partner->bytes != UNKNOWN_BYTES)
        return true;
    if (!end->ticks || !partner->ticks)
        return false;
    return end->channel.peer_and_direction % 2 == SENDING
               ? arrives_before_it_left(end->ticks, partner->ticks)
               : arrives_before_it_left(partner->ticks, end->ticks);
}

static bool is_ambiguous(uint64_t state)
{
    return state == STATE_AMONG_THREADS || state == STATE_AFTER_UNKNOWN;
}

/* Returns the causes, and adds to the map the channels that have an impossible pair. */
static unsigned judge_ends(struct finishing_rank *rank, struct map *contradicted)
{
    struct pairing *self = rank->pairing;
    struct pair_walk walk = pair_walk_start(self);
    unsigned causes = 0;
    for (struct numbered_end end; channel_walk_next(&walk.own, &end);) {
        /* A cancelled send needs no partner, but it does need its cancelling in the archive. */
        if (end.cancelled) {
            if (id_set_has(&rank->survey->half_traced, end.id))
                id_set_add(&self->unpaired, end.id);
            continue;
        }
        const struct sorted_end *partner = partner_of(&walk, &end);
        if (end.state == STATE_TOTAL) {
            if (partner && totals_contradict(&end, rank->survey->order_end, partner))
                map_at(contradicted, &end.channel, NULL);
            continue;
        }
        uint64_t partners_state = partner ? partner->id : STATE_SOUND;
        causes |= 1u << end.state;
        if (is_ambiguous(end.state) || is_ambiguous(partners_state))
            id_set_add(&self->ambiguous, end.id);
        else if (end.state != STATE_SOUND || partners_state != STATE_SOUND)
            id_set_add(&self->lost, end.id);
        else if (!partner)
            causes |= judge_lone_end(self, &walk, &end);
        else if (contradict(&end, partner))
            map_at(contradicted, &end.channel, NULL);
        else if (end.bytes == UNKNOWN_BYTES)
            *(uint64_t *)map_at(&self->learned_sizes, &end.id, NULL) = partner->bytes;
    }
    return causes & ~(1u << STATE_SOUND);
}

/* That includes its ends without a partner, which may not be the ones that lack it. */
static void distrust_channels(struct pairing *self, const struct map *channels)
{
    struct channel_walk walk = channel_walk_start(&self->own_ends);
    for (struct numbered_end end; channel_walk_next(&walk, &end);) {
        if (end.cancelled || end.state == STATE_TOTAL || !map_find(channels, &end.channel))
            continue;
        if (id_set_has(&self->unpaired, end.id))
            id_set_toggle(&self->unpaired, end.id);
        if (id_set_has(&self->unreceived, end.id))
            id_set_toggle(&self->unreceived, end.id);
        id_set_add(&self->ambiguous, end.id);
    }
}

void pair_messages(struct finishing_rank *rank)
{
    struct pairing *self = rank->pairing;
    const struct id_set *lost = self->lost_here;
    struct map contradicted = MAP_OF(struct channel_key, bool);
    unsigned causes = judge_ends(rank, &contradicted);
    if (contradicted.count) {
        distrust_channels(self, &contradicted);
        causes |= CAUSE_CONTRADICTION;
    }
    causes |= self->unreceived.count ? CAUSE_NEVER_RECEIVED : 0;
    /* A wildcard that was lost has no channel, so the walk did not meet it. */
    causes |= (lost[RECEIVE_FAILED].count > 0) << STATE_RECEIVE_FAILED |
              (lost[RECEIVE_FREED].count > 0) << STATE_RECEIVE_FREED;
    rank->job->rounds.own_flags |= causes * JOB_FIRST_CAUSE;
    map_free(&contradicted);
    sorter_free(&self->own_ends);
    sorter_free(&self->peers_ends);
}

void note_missing_arrows(struct finishing_rank *rank)
{
    struct notes *notes = &rank->job->notes;
    uint32_t causes = rank->rank ? 0 : rank->job->rounds.flags / JOB_FIRST_CAUSE;
    if (causes & CAUSE_CONTRADICTION)
        notes_add(notes, NOTE(NOTE_PAIRS_CONTRADICTED));
    if (causes & 1u << STATE_AMONG_THREADS)
        notes_add(notes, NOTE(NOTE_ORDER_OF_THREADS));
    if (causes & 1u << STATE_AFTER_UNKNOWN)
        notes_add(notes, NOTE(NOTE_OUTCOME_UNKNOWN));
    if (causes & 1u << STATE_RECEIVE_FAILED)
        notes_add(notes, NOTE(NOTE_RECEIVES_FAILED));
    if (causes & 1u << STATE_RECEIVE_FREED)
        notes_add(notes, NOTE(NOTE_RECEIVES_FREED));
    if (causes & CAUSE_NEVER_RECEIVED)
        notes_add(notes, NOTE(NOTE_NEVER_RECEIVED));
    if (causes & CAUSE_RECEIVER_ENDED_EARLY)
        notes_add(notes, NOTE(NOTE_PERHAPS_NEVER_RECEIVED));
}

bool pairing_is_complete(const struct pairing *pairing)
{
    return !pairing->unpaired.count && !pairing->lost.count && !pairing->unreceived.count &&
           !pairing->ambiguous.count && !pairing->lost_here[RECEIVE_FAILED].count &&
           !pairing->lost_here[RECEIVE_FREED].count &&
           !(pairing->never_completed && pairing->never_completed->count);
}

enum pairing_result pairing_result_of(const struct pairing *pairing, uint64_t id)
{
    if (id_set_has(&pairing->unpaired, id))
        return END_UNPAIRED;
    if (id_set_has(&pairing->lost, id) || id_set_has(&pairing->lost_here[RECEIVE_FAILED], id) ||
        id_set_has(&pairing->lost_here[RECEIVE_FREED], id) ||
        id_set_has(&pairing->unreceived, id) ||
        (pairing->never_completed && id_set_has(pairing->never_completed, id)))
        return END_LOST;
    return id_set_has(&pairing->ambiguous, id) ? END_AMBIGUOUS : END_PAIRED;
}

uint64_t pairing_learned_size(const struct pairing *pairing, uint64_t id)
{
    const uint64_t *learned = map_find(&pairing->learned_sizes, &id);
    return learned ? *learned : UNKNOWN_BYTES;
}

void pairing_free(struct pairing *pairing)
{
    if (!pairing)
        return;
    id_set_free(&pairing->to_sort);
    ARRAY_FREE(&pairing->senders);
    map_free(&pairing->receivers);
    id_set_free(&pairing->unreceived);
    id_set_free(&pairing->lost);
    id_set_free(&pairing->unpaired);
    id_set_free(&pairing->ambiguous);
    sorter_free(&pairing->own_ends);
    sorter_free(&pairing->peers_ends);
    map_free(&pairing->learned_sizes);
    free(pairing);
}
