/* Pairs sends with receives, first in, first out on each channel, whichever rank is read first. */
#include "analysis/matcher.h"

/* Every MPI sends this little at once, without a word with the receiver. */
enum { ALWAYS_EAGER_BYTES = 256 };

struct matched_channel {
    uint32_t context, from, to, tag;
};

/* Pairs that have one end so far. Each holds the next in the `done` of its missing end. */
struct pair_queue {
    uint32_t first, last, count;
    bool holds_sends;
};

/* Everything from one rank to another on a communicator. While the receives ask for tags in the
 * order sent, one queue serves them all, so a new tag for each message costs nothing. Otherwise the
 * connection's pairs are sorted into a channel for each tag, until none is left. */
struct connection {
    struct pair_queue queue;
    uint32_t in_channels;
};

struct matcher matcher_start(struct analysis *analysis)
{
    return (struct matcher){analysis, MEMO_OF(struct connection), MEMO_OF(struct pair_queue),
                            .probes = MAP_OF(struct matched_channel, uint32_t)};
}

static struct end_calls *side_of(struct pair *pair, bool is_send)
{
    return is_send ? &pair->send : &pair->receive;
}

static void push(struct pair_queue *queue, pair_list *pairs, uint32_t index, bool is_send)
{
    if (queue->count++)
        side_of(&pairs->items[queue->last], !is_send)->done = index;
    else
        queue->first = index;
    queue->last = index;
    queue->holds_sends = is_send;
}

static uint32_t pop(struct pair_queue *queue, pair_list *pairs)
{
    uint32_t index = queue->first;
    queue->first = side_of(&pairs->items[index], !queue->holds_sends)->done;
    queue->count--;
    return index;
}

static bool has_partner(const struct pair_queue *queue, bool is_send)
{
    return queue->count && queue->holds_sends != is_send;
}

/* Returns the index of the pair that the end completes or starts. */
static uint32_t join(struct pair_queue *queue, pair_list *pairs, bool is_send,
                     struct end_calls calls)
{
    uint32_t index = pairs->count;
    if (has_partner(queue, is_send)) {
        index = pop(queue, pairs);
    } else {
        *ARRAY_PUSH(pairs) = (struct pair){{TRACE_NONE, TRACE_NONE}, {TRACE_NONE, TRACE_NONE}};
        push(queue, pairs, index, is_send);
    }
    *side_of(&pairs->items[index], is_send) = calls;
    return index;
}

static struct pair_queue *queue_of(struct matcher *matcher, const struct matched_channel *channel,
                                   uint32_t tag)
{
    bool is_new;
    return memo_at(&matcher->channels, channel->context, channel->from, channel->to, tag, &is_new);
}

static uint32_t join_in_channel(struct matcher *matcher, pair_list *pairs,
                                const struct matched_channel *channel, bool is_send,
                                struct end_calls calls)
{
    struct pair_queue *queue = queue_of(matcher, channel, channel->tag);
    uint32_t index = join(queue, pairs, is_send, calls);
    if (!queue->count)
        memo_remove(&matcher->channels, channel);
    return index;
}

static void sort_into_channels(struct matcher *matcher, struct connection *connection,
                               const struct matched_channel *channel)
{
    pair_list *messages = &matcher->analysis->messages;
    for (; connection->queue.count; connection->in_channels++) {
        uint32_t index = pop(&connection->queue, messages);
        push(queue_of(matcher, channel, matcher->tags.items[index]), messages, index,
             connection->queue.holds_sends);
    }
}

static uint32_t join_in_connection(struct matcher *matcher, const struct matched_channel *channel,
                                   bool is_send, struct end_calls calls)
{
    pair_list *messages = &matcher->analysis->messages;
    bool is_new;
    struct connection *connection =
        memo_at(&matcher->connections, channel->context, channel->from, channel->to, 0, &is_new);
    if (has_partner(&connection->queue, is_send) &&
        matcher->tags.items[connection->queue.first] != channel->tag)
        sort_into_channels(matcher, connection, channel);
    bool uses_channels = connection->in_channels;
    uint32_t index = uses_channels ? join_in_channel(matcher, messages, channel, is_send, calls)
                                   : join(&connection->queue, messages, is_send, calls);
    bool starts_pair = index == matcher->tags.count;
    if (starts_pair)
        *ARRAY_PUSH(&matcher->tags) = channel->tag;
    if (uses_channels)
        connection->in_channels += starts_pair ? 1 : -1;
    if (!connection->queue.count && !connection->in_channels)
        memo_remove(&matcher->connections,
                    (uint32_t[4]){channel->context, channel->from, channel->to});
    return index;
}

static uint32_t join_message(struct matcher *matcher, const struct matched_channel *channel,
                             bool is_send, struct end_calls calls, uint64_t bytes)
{
    struct analysis *analysis = matcher->analysis;
    uint32_t index = join_in_connection(matcher, channel, is_send, calls);
    if (index == analysis->send_sizes.count)
        *ARRAY_PUSH(&analysis->send_sizes) = NEVER_EAGER;
    if (is_send && bytes > ALWAYS_EAGER_BYTES && bytes < NEVER_EAGER &&
        !has_trait(analysis, calls.posted, TRAIT_SYNCHRONOUS | TRAIT_ANY_MODE))
        analysis->send_sizes.items[index] = bytes;
    if (!analysis->options.with_messages)
        return index;
    if (index == analysis->envelopes.count)
        (void)ARRAY_PUSH(&analysis->envelopes);
    if (is_send)
        analysis->envelopes.items[index] =
            (struct message_envelope){channel->context, channel->tag, bytes};
    return index;
}

static bool send_can_wait(const struct analysis *analysis, const struct end *end)
{
    unsigned traits = scoped_site_of(analysis, end->calls.posted)->traits;
    return end->calls.done != TRACE_NONE && !(traits & TRAIT_BUFFERED) &&
           !has_trait(analysis, end->calls.done, TRAIT_IMMEDIATE) &&
           (end->bytes > ALWAYS_EAGER_BYTES || traits & (TRAIT_SYNCHRONOUS | TRAIT_ANY_MODE));
}

static struct matched_channel any_channel_to(uint32_t rank)
{
    return (struct matched_channel){TRACE_NONE, TRACE_NONE, rank, TRACE_NONE};
}

/* Until its receive comes, a probe's `message` is the probe before it on the channel. */
static void add_probe(struct matcher *matcher, const struct matched_channel *channel, uint32_t call)
{
    struct analysis *analysis = matcher->analysis;
    bool is_first;
    uint32_t *latest = map_at(&matcher->probes, channel, &is_first);
    *ARRAY_PUSH(&analysis->probes) = (struct probe){call, is_first ? TRACE_NONE : *latest};
    *latest = analysis->probes.count - 1;
}

static void settle_probes(struct matcher *matcher, struct matched_channel channel, uint32_t message)
{
    const uint32_t *latest = map_find(&matcher->probes, &channel);
    if (!latest)
        return;
    for (uint32_t next = *latest; next != TRACE_NONE;) {
        struct probe *probe = &matcher->analysis->probes.items[next];
        next = probe->message;
        probe->message = message;
    }
    map_remove(&matcher->probes, &channel);
}

void matcher_add(struct matcher *matcher, uint32_t rank, const struct end *end)
{
    struct analysis *analysis = matcher->analysis;
    struct matched_channel out = {end->context, rank, end->peer, end->tag};
    struct matched_channel in = {end->context, end->peer, rank, end->tag};
    struct end_calls calls = end->calls;
    uint32_t message;
    switch ((enum end_type)end->type) {
    case END_SEND:
        calls.done = send_can_wait(analysis, end) ? calls.done : TRACE_NONE;
        join_message(matcher, &out, true, calls, end->bytes);
        break;
    case END_RECEIVE:
        message = join_message(matcher, &in, false, calls, end->bytes);
        if (matcher->probes.count) {
            settle_probes(matcher, in, message);
            settle_probes(matcher, any_channel_to(rank), message);
        }
        break;
    case END_PROBE:
        in = end->context == TRACE_NONE ? any_channel_to(rank) : in;
        add_probe(matcher, &in, calls.posted);
        break;
    case END_COLLECTIVE:
        add_collective_part(analysis, rank, end);
        break;
    case END_SIGNAL:
        join_in_channel(matcher, &analysis->handshakes, &out, true, calls);
        break;
    case END_AWAIT:
        join_in_channel(matcher, &analysis->handshakes, &in, false, calls);
        break;
    case END_LOST:
        analysis->caveats.unpaired++;
        analysis->caveats.unmatched++;
        mark_partner_unknown(analysis, calls.done);
        break;
    case END_CANCELLED:
        break;
    }
}

static uint64_t mark_unpaired(struct analysis *analysis, const pair_list *pairs)
{
    uint64_t count = 0;
    ARRAY_EACH (pair, pairs)
        if (!is_paired(pair)) {
            mark_partner_unknown(analysis, side_of(pair, pair->send.posted != TRACE_NONE)->done);
            count++;
        }
    analysis->caveats.unpaired += count;
    analysis->caveats.unmatched += count;
    return count;
}

/* The memo's values must begin with a queue. */
static void fill_in_missing_receivers(struct analysis *analysis, const struct memo *queues)
{
    for (size_t i = 0; i < queues->map.count; i++) {
        const struct matched_channel *channel = map_key(&queues->map, i);
        struct pair_queue *queue = map_value(&queues->map, i);
        bool holds_messages = channel->context < analysis->trace->communicators.count;
        while (holds_messages && queue->holds_sends && queue->count)
            analysis->messages.items[pop(queue, &analysis->messages)].receive.done = channel->to;
    }
}

void matcher_finish(struct matcher *matcher)
{
    struct analysis *analysis = matcher->analysis;
    while (matcher->probes.count)
        settle_probes(matcher, *(struct matched_channel *)map_key(&matcher->probes, 0), TRACE_NONE);
    analysis->caveats.messages =
        analysis->messages.count - mark_unpaired(analysis, &analysis->messages);
    mark_unpaired(analysis, &analysis->handshakes);
    fill_in_missing_receivers(analysis, &matcher->connections);
    fill_in_missing_receivers(analysis, &matcher->channels);
    finish_collectives(analysis);
    ARRAY_FREE(&matcher->tags);
    memo_free(&matcher->connections);
    memo_free(&matcher->channels);
    map_free(&matcher->probes);
}

static bool is_impossible(const struct analysis *analysis, const struct pair *pair)
{
    struct end_calls send = pair->send, receive = pair->receive;
    return ended_before(analysis, receive.done, send.posted) ||
           (send.done != TRACE_NONE && has_trait(analysis, send.posted, TRAIT_SYNCHRONOUS) &&
            !has_trait(analysis, receive.posted, TRAIT_PROBES) &&
            ended_before(analysis, send.done, receive.posted));
}

void drop_impossible_pairs(struct analysis *analysis)
{
    ARRAY_EACH (pair, &analysis->messages) {
        if (!is_paired(pair) || !is_impossible(analysis, pair))
            continue;
        mark_partner_unknown(analysis, pair->send.done);
        mark_partner_unknown(analysis, pair->receive.done);
        pair->receive = (struct end_calls){TRACE_NONE, view_of(analysis, pair->receive.done).rank};
        analysis->caveats.messages--;
        analysis->caveats.dropped_pairs++;
    }
}

/* MPI's limit for eager sends is not in the archive, and differs between and within nodes. But a
 * send that ended before its receive began shows that its size is within the limit. */
void find_eager_sends(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    const struct traced_call *calls = analysis->calls.items;
    uint16_t(*limits)[2] = allocate(trace->ranks.count, sizeof *limits);
    for (int pass = 0; pass < 2; pass++)
        ARRAY_EACH (pair, &analysis->messages) {
            uint16_t *size = &analysis->send_sizes.items[pair - analysis->messages.items];
            if (*size == NEVER_EAGER || !is_paired(pair) || pair->send.done == TRACE_NONE)
                continue;
            uint32_t from = view_of(analysis, pair->send.done).rank;
            uint32_t to = view_of(analysis, pair->receive.posted).rank;
            bool is_local = trace->ranks.items[from].clock == trace->ranks.items[to].clock;
            int64_t lead_ns = calls[pair->receive.posted].begin_ns - calls[pair->send.done].end_ns;
            if (!pass && lead_ns > (is_local ? 0 : llabs(analysis->caveats.clock_error_ns)))
                RAISE(limits[from][is_local], *size);
            if (pass && *size <= limits[from][is_local])
                *size = KNOWN_EAGER;
        }
    free(limits);
}

void each_message_dependency(const struct analysis *analysis, dependency_visitor *visit,
                             void *context)
{
    ARRAY_EACH (pair, &analysis->messages) {
        if (!is_paired(pair))
            continue;
        struct end_calls send = pair->send, receive = pair->receive;
        visit(context, WAIT_LATE_SENDER, receive.done, send.posted, true);
        /* A matched probe has seen the message, but only Mrecv makes room for it. */
        bool was_probed =
            receive.posted != receive.done && has_trait(analysis, receive.posted, TRAIT_PROBES);
        if (was_probed)
            visit(context, WAIT_LATE_SENDER, receive.posted, send.posted, true);
        if (send.done != TRACE_NONE && !is_eager(analysis, pair))
            visit(context, WAIT_LATE_RECEIVER, send.done,
                  was_probed ? receive.done : receive.posted,
                  !was_probed && has_trait(analysis, send.posted, TRAIT_SYNCHRONOUS));
    }
}
