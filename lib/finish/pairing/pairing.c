#include "finish/pairing/pairing.h"

#include "finish/pairing/channel_walk.h"

enum { RUNS_PER_MESSAGE = 1024 };

struct pairing {
    /* Both hold 2 * peer + direction. */
    struct id_set to_sort;    /* has traced messages, and the digests have not agreed */
    struct id_set with_sizes; /* the receiver must learn sizes from the sender */

    struct sorter own_ends, peers_ends;
    struct id_set unpaired, ambiguous;
    struct map learned_sizes; /* from the id of a receive */
};

void pairing_start(struct finishing_rank *rank)
{
    struct pairing *self = rank->pairing = allocate(1, sizeof *self);
    self->learned_sizes = (struct map)MAP_OF(uint64_t, uint64_t);
    self->own_ends = self->peers_ends = (struct sorter){
        .scratch = &rank->job->scratch, .error = &rank->error, .most_in_memory = SORTER_ITEMS};
    /* Peers' runs arrive for all ranks of a process at once, so they share one allowance. */
    size_t share = SORTER_ITEMS / rank->job->finishing->exchange->rank_count;
    self->peers_ends.most_in_memory = share > 64 ? share : 64;
    for (size_t i = 0; i < rank->survey->digests.count; i++) {
        uint32_t key = *(uint32_t *)map_key(&rank->survey->digests, i);
        const struct message_digest *digest = map_value(&rank->survey->digests, i);
        if (digest->traced)
            id_set_add(&self->to_sort, key);
        if (digest->lacks_sizes)
            id_set_add(&self->with_sizes, key);
    }
}

static bool is_regular(const struct finishing_rank *rank, const struct message_digest *digest,
                       enum direction direction)
{
    return !digest->irregular && !rank->survey->has_gap &&
           !(direction == RECEIVING && rank->survey->open_receives.count);
}

void send_digests(struct finishing_rank *rank)
{
    for (size_t i = 0; i < rank->survey->digests.count; i++) {
        uint32_t key = *(uint32_t *)map_key(&rank->survey->digests, i);
        const struct message_digest *digest = map_value(&rank->survey->digests, i);
        bool wants_sizes = key % 2 == RECEIVING && digest->lacks_sizes;
        if (!wants_sizes && !is_regular(rank, digest, key % 2))
            continue;
        struct buffer message = {0};
        buffer_put_number(&message, key % 2);
        buffer_put_number(&message, wants_sizes);
        buffer_put_number(&message, digest->sum);
        buffer_put_number(&message, digest->traced);
        rank_send(rank, key / 2, message);
    }
}

void receive_digests(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    uint32_t key = 2 * from + !cursor_number(message);
    const struct message_digest *digest = map_find(&rank->survey->digests, &key);
    if (digest && cursor_number(message))
        id_set_add(&rank->pairing->with_sizes, key);
    else if (digest && digest->traced && is_regular(rank, digest, key % 2) &&
             cursor_number(message) == digest->sum && cursor_number(message) == digest->traced)
        id_set_toggle(&rank->pairing->to_sort, key);
}

/* A run is a stretch of a channel's numbers, from `first` to `last`; its id is 1 if they are in the
 * trace but their order is not certain. */
struct outbox {
    struct finishing_rank *rank;
    struct sorted_end run;
    struct buffer message;
};

static void close_run(struct outbox *outbox, bool last_for_peer)
{
    if (!outbox->run.count)
        return;
    buffer_append(&outbox->message, &outbox->run, sizeof outbox->run);
    if (last_for_peer || outbox->message.size == RUNS_PER_MESSAGE * sizeof outbox->run) {
        rank_send(outbox->rank, outbox->run.channel.peer_and_direction / 2, outbox->message);
        outbox->message = (struct buffer){0};
    }
}

void send_runs(struct finishing_rank *rank)
{
    struct pairing *self = rank->pairing;
    if (!self->to_sort.count)
        return;
    sort_own_ends(rank, &self->to_sort, &self->own_ends);
    struct outbox outbox = {.rank = rank};
    struct channel_walk walk = channel_walk_start(&self->own_ends);
    for (struct numbered_end end; channel_walk_next(&walk, &end);) {
        struct sorted_end *run = &outbox.run;
        if (end.cancelled)
            continue;
        uint64_t bytes =
            id_set_has(&self->with_sizes, end.channel.peer_and_direction) ? end.bytes : 0;
        if (run->count && run->bytes == bytes && !compare_channels(&run->channel, &end.channel) &&
            run->last + 1 == end.number && run->id == end.uncertain) {
            run->last++;
            continue;
        }
        close_run(&outbox,
                  run->channel.peer_and_direction / 2 != end.channel.peer_and_direction / 2);
        *run = (struct sorted_end){end.channel, end.number, end.number, 1, end.uncertain, bytes};
    }
    close_run(&outbox, true);
    if (rank->job->finishing->exchange->rank_count > 1)
        sorter_rest(&self->own_ends);
}

void receive_runs(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    while (message->left) {
        struct sorted_end run;
        cursor_read(message, &run, sizeof run);
        run.channel.peer_and_direction = 2 * from + !(run.channel.peer_and_direction % 2);
        sorter_add(&rank->pairing->peers_ends, run);
    }
}

void pair_messages(struct finishing_rank *rank)
{
    struct pairing *self = rank->pairing;
    struct channel_walk walk = channel_walk_start(&self->own_ends);
    struct sorted_end run;
    sorter_rewind(&self->peers_ends);
    bool has_run = sorter_next(&self->peers_ends, &run);
    for (struct numbered_end end; channel_walk_next(&walk, &end);) {
        /* A cancelled send needs no partner, but it does need its cancelling in the archive. */
        if (end.cancelled) {
            if (id_set_has(&rank->survey->half_traced, end.id))
                id_set_add(&self->unpaired, end.id);
            continue;
        }
        int order = 0;
        while (has_run && ((order = compare_channels(&run.channel, &end.channel)) < 0 ||
                           (!order && run.last < end.number)))
            has_run = sorter_next(&self->peers_ends, &run);
        bool has_partner = has_run && !order && run.first <= end.number;
        if (end.uncertain || (has_partner && run.id))
            id_set_add(&self->ambiguous, end.id);
        else if (!has_partner)
            id_set_add(&self->unpaired, end.id);
        else if (end.bytes == UNKNOWN_BYTES)
            *(uint64_t *)map_at(&self->learned_sizes, &end.id, NULL) = run.bytes;
    }
    sorter_free(&self->own_ends);
    sorter_free(&self->peers_ends);
}

enum pairing_result pairing_result_of(const struct pairing *pairing, uint64_t id)
{
    if (id_set_has(&pairing->unpaired, id))
        return END_UNPAIRED;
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
    id_set_free(&pairing->with_sizes);
    id_set_free(&pairing->unpaired);
    id_set_free(&pairing->ambiguous);
    sorter_free(&pairing->own_ends);
    sorter_free(&pairing->peers_ends);
    map_free(&pairing->learned_sizes);
    free(pairing);
}
