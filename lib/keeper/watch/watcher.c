#include "keeper/watch/watcher.h"

#include "keeper/watch/meter.h"
#include "keeper/watch/sampler.h"

#include <errno.h>

/* Rounds are few, since each takes a core from some rank. */
#define LONGEST_ROUND_NS (NS_PER_SECOND / 4)
#define SHORTEST_ROUND_NS (NS_PER_SECOND / 100)
#define LONGEST_METER_INTERVAL_NS (4 * NS_PER_SECOND)
#define END_LIMIT_NS NS_PER_SECOND
enum { SAMPLES_PER_ROUND = 25, METER_INTERVALS_PER_AGE = 8 };

struct watched_rank {
    struct clientele *clientele;
    struct client *client;
    struct mailbox *mailbox;
    struct watch_report report;
    struct code_map code;
    ARRAY(struct ring_sampler) samplers;
    struct usage_meter meter;
    struct anchor first_round, last_round;
    int64_t next_reading_ns;
};

struct watcher {
    struct clientele *clientele;
    ARRAY(struct watched_rank) ranks;
    size_t known_clients;
    int64_t round_ns;
};

static const struct ring_header *ring_of(const struct watched_rank *rank, uint32_t index)
{
    if (index >= SHARED_LOAD(rank->mailbox->ring_count))
        return NULL;
    struct shared_place place = rank->mailbox->rings[index].place;
    const struct ring_header *ring =
        client_memory(rank->clientele, rank->client, place, RING_HEADER_BYTES);
    uint64_t segment_bytes = ring ? ring->segment_bytes : 0;
    return segment_bytes && segment_bytes <= MAX_SEGMENT_BYTES &&
                   client_memory(rank->clientele, rank->client, place,
                                 RING_HEADER_BYTES + RING_SEGMENTS * segment_bytes)
               ? ring
               : NULL;
}

/* Finishing cuts the samples to the brackets exactly. This only keeps the rest off the disk. */
static bool may_be_traced(const struct gate_state *gate, uint64_t since_ticks)
{
    return gate->scope == SCOPE_TRACE || gate->since_ticks >= since_ticks;
}

static void sample(struct watched_rank *rank, struct anchor now, bool is_traced)
{
    struct watch *watch = &rank->mailbox->watch;
    while (
        rank->samplers.count < MAX_WATCHED_RINGS &&
        (!rank->samplers.count || rank->samplers.count < SHARED_LOAD(rank->mailbox->ring_count))) {
        uint32_t ring = rank->samplers.count;
        *ARRAY_PUSH(&rank->samplers) = (struct ring_sampler){
            .pid = rank->code.pid, .ring = ring, .period_ns = rank->report.period_ns};
    }
    ARRAY_EACH (sampler, &rank->samplers)
        sampler_collect(sampler, &rank->code, now);
    ARRAY_EACH (sampler, &rank->samplers) {
        struct sampling_refusal refusal = sampler_conclude(
            sampler, &rank->code, now, SHARED_LOAD(watch->thread_ids[sampler->ring]),
            ring_of(rank, sampler->ring));
        if (refusal.obstacle) {
            rank->report.obstacle = refusal.obstacle;
            rank->report.obstacle_detail = refusal.detail;
        }
        if (is_traced)
            box_put(watch, &sampler->latest_block);
    }
    /* Now, since a rank that crashes leaves no map. */
    if (!rank->code.round_begin_ns && !rank->report.obstacle)
        code_map_read(&rank->code);
    code_map_end_round(&rank->code, now.ns);
}

static void measure(struct watched_rank *rank, struct gate_state gate)
{
    struct anchor now = clock_anchor();
    meter_read(&rank->meter, rank->code.pid, &rank->mailbox->watch, now, gate, &rank->report.usage);
    int64_t interval_ns = (now.ns - rank->first_round.ns) / METER_INTERVALS_PER_AGE;
    RAISE(interval_ns, LONGEST_ROUND_NS / 2);
    LOWER(interval_ns, LONGEST_METER_INTERVAL_NS);
    rank->next_reading_ns = now.ns + interval_ns;
}

static void publish(struct watched_rank *rank)
{
    pthread_mutex_lock(&rank->clientele->lock);
    rank->mailbox->watch.report = rank->report;
    struct buffer *latest = &rank->client->latest_samples;
    latest->size = 0;
    ARRAY_EACH (sampler, &rank->samplers) {
        buffer_append(latest, sampler->previous_block.bytes, sampler->previous_block.size);
        buffer_append(latest, sampler->latest_block.bytes, sampler->latest_block.size);
    }
    pthread_mutex_unlock(&rank->clientele->lock);
}

static void let_go(struct watched_rank *rank)
{
    ARRAY_EACH (sampler, &rank->samplers)
        sampler_free(sampler);
    ARRAY_FREE(&rank->samplers);
    code_map_free(&rank->code);
    meter_free(&rank->meter);
    SHARED_STORE(rank->client->is_watched, false);
    counter_raise(&rank->clientele->unwatched_count);
}

/* Returns whether there is more to see later. */
static bool visit(struct watched_rank *rank, bool is_due)
{
    struct watch *watch = &rank->mailbox->watch;
    uint32_t requests = SHARED_LOAD(watch->requests);
    bool is_asked = requests != watch->answered_requests,
         is_gone =
             SHARED_LOAD(rank->mailbox->release) || client_end(rank->clientele, rank->client).seen,
         is_last = is_gone || (is_asked && SHARED_LOAD(watch->stop));
    if (!is_due && !is_asked && !is_last)
        return true;
    struct anchor now = clock_anchor();
    const struct ring_header *first_ring = ring_of(rank, 0);
    struct gate_state gate = first_ring ? first_ring->gate : (struct gate_state){0};
    if (rank->report.period_ns)
        sample(rank, now, may_be_traced(&gate, rank->last_round.ticks));
    if (!is_gone && (is_asked || now.ns >= rank->next_reading_ns))
        measure(rank, gate);
    rank->last_round = now;
    publish(rank);
    SHARED_STORE(watch->stopped, is_last);
    SHARED_STORE(watch->answered_requests, requests);
    if (is_asked)
        counter_raise(&rank->clientele->board->progress);
    if (is_last)
        let_go(rank);
    return !is_last;
}

static void add_new_ranks(struct watcher *self)
{
    pthread_mutex_lock(&self->clientele->lock);
    while (self->known_clients < self->clientele->all.list.count) {
        struct client *client = self->clientele->all.list.items[self->known_clients++];
        if (!client->is_watched)
            continue;
        struct mailbox *mailbox = client->areas[0].memory;
        *ARRAY_PUSH(&self->ranks) =
            (struct watched_rank){self->clientele,
                                  client,
                                  mailbox,
                                  mailbox->watch.report,
                                  {.pid = (int)client->process.pid, .watch = &mailbox->watch},
                                  .first_round = clock_anchor()};
        struct watch_report *report = &self->ranks.items[self->ranks.count - 1].report;
        if (!report->period_ns)
            continue;
        report->obstacle = NO_OBSTACLE;
        LOWER(self->round_ns, (int64_t)report->period_ns * SAMPLES_PER_ROUND);
        RAISE(self->round_ns, SHORTEST_ROUND_NS);
    }
    pthread_mutex_unlock(&self->clientele->lock);
}

static void *watch_ranks(void *clientele)
{
    struct watcher self = {.clientele = clientele, .round_ns = LONGEST_ROUND_NS};
    uint32_t *bell = &self.clientele->board->area_bell;
    for (int64_t next_round_ns = 0;;) {
        uint32_t rung = SHARED_LOAD(*bell);
        add_new_ranks(&self);
        int64_t now_ns = clock_monotonic_ns();
        for (size_t i = self.ranks.count; i--;)
            if (!visit(&self.ranks.items[i], now_ns >= next_round_ns))
                self.ranks.items[i] = self.ranks.items[--self.ranks.count];
        if (now_ns >= next_round_ns)
            next_round_ns = now_ns + self.round_ns;
        counter_wait(bell, rung, next_round_ns - clock_monotonic_ns());
    }
    return NULL;
}

bool watcher_start(struct clientele *clientele)
{
    pthread_t thread;
    return (errno = pthread_create(&thread, NULL, watch_ranks, clientele)) == 0;
}

void watcher_await_end(struct clientele *clientele, const struct client *client)
{
    /* It may hang in a file server, on a library that a sample lies in. */
    static bool is_stuck;
    for (int64_t limit_ns = clock_monotonic_ns() + END_LIMIT_NS; !is_stuck;) {
        uint32_t count = SHARED_LOAD(clientele->unwatched_count);
        if (!SHARED_LOAD(client->is_watched))
            return;
        counter_raise(&clientele->board->area_bell);
        counter_wait(&clientele->unwatched_count, count, limit_ns - clock_monotonic_ns());
        is_stuck = clock_monotonic_ns() >= limit_ns && SHARED_LOAD(client->is_watched);
    }
}
