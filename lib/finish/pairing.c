/* Finds which messages have both ends in the archive.
 *
 * The nth send on a channel meets its nth receive. Two ranks first compare digests, which settles a
 * run without bracket edges. Where they differ, each sorts its ends by channel, tells the other
 * which numbers it has in the trace, and keeps those that both have. */
#include "finish/channel_walk.h"

enum { RUNS_PER_MESSAGE = 1024 };

static bool is_regular(const struct rank_work *rank, const struct digest *digest,
                       enum direction direction)
{
    return !digest->irregular && !rank->has_gap &&
           !(direction == RECEIVING && rank->unsettled.count);
}

void send_digests(struct rank_work *rank)
{
    for (size_t i = 0; i < rank->digests.count; i++) {
        uint32_t key = *(uint32_t *)map_key(&rank->digests, i);
        const struct digest *digest = map_value(&rank->digests, i);
        bool wants_sizes = key % 2 == RECEIVING && digest->with_sizes;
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

void receive_digests(struct rank_work *rank, uint32_t from, struct cursor *message)
{
    enum direction direction = !cursor_number(message);
    struct digest *digest = map_find(&rank->digests, &(uint32_t){2 * from + direction});
    if (digest && cursor_number(message))
        digest->with_sizes = true;
    else if (digest && is_regular(rank, digest, direction))
        digest->agreed =
            cursor_number(message) == digest->sum && cursor_number(message) == digest->traced;
}

static bool needs_sorting(const struct rank_work *rank)
{
    for (size_t i = 0; i < rank->digests.count; i++) {
        const struct digest *digest = map_value(&rank->digests, i);
        if (digest->traced && !digest->agreed)
            return true;
    }
    return false;
}

/* A run is a stretch of a channel's numbers, from `first` to `last`; its id is 1 if they are in the
 * trace but their order is not certain. */
struct outbox {
    struct rank_work *rank;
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

void send_runs(struct rank_work *rank)
{
    if (!needs_sorting(rank))
        return;
    sort_own_ends(rank);
    struct outbox outbox = {.rank = rank};
    struct channel_walk walk = channel_walk_start(rank);
    for (struct numbered_end end; channel_walk_next(&walk, &end);) {
        struct sorted_end *run = &outbox.run;
        if (end.cancelled)
            continue;
        const struct digest *digest = map_find(&rank->digests, &end.channel.peer_and_direction);
        uint64_t bytes = digest->with_sizes ? end.bytes : 0;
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
        sorter_rest(&rank->own_ends);
}

void receive_runs(struct rank_work *rank, uint32_t from, struct cursor *message)
{
    while (message->left) {
        struct sorted_end run;
        cursor_read(message, &run, sizeof run);
        run.channel.peer_and_direction = 2 * from + !(run.channel.peer_and_direction % 2);
        sorter_add(&rank->peers_ends, run);
    }
}

void pair_messages(struct rank_work *rank)
{
    struct channel_walk walk = channel_walk_start(rank);
    struct sorted_end run;
    sorter_rewind(&rank->peers_ends);
    bool has_run = sorter_next(&rank->peers_ends, &run);
    for (struct numbered_end end; channel_walk_next(&walk, &end);) {
        /* A cancelled send needs no partner, but it does need its cancelling in the archive. */
        if (end.cancelled) {
            if (id_set_has(&rank->lone, end.id))
                id_set_add(&rank->unpaired, end.id);
            continue;
        }
        int order = 0;
        while (has_run && ((order = compare_channels(&run.channel, &end.channel)) < 0 ||
                           (!order && run.last < end.number)))
            has_run = sorter_next(&rank->peers_ends, &run);
        bool has_partner = has_run && !order && run.first <= end.number;
        if (end.uncertain || (has_partner && run.id))
            id_set_add(&rank->ambiguous, end.id);
        else if (!has_partner)
            id_set_add(&rank->unpaired, end.id);
        else if (end.bytes == UNKNOWN_BYTES)
            *(uint64_t *)map_at(&rank->learned_sizes, &end.id, NULL) = run.bytes;
    }
    sorter_free(&rank->own_ends);
    sorter_free(&rank->peers_ends);
}
