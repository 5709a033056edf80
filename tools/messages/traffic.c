#include "tools/messages/traffic.h"

#include "base/map.h"
#include "calls/traits.h"

/* The receiving line is the one that names the buffer. After a matched probe that is Mrecv's. */
struct route route_of(const struct trace *trace, const struct message *message)
{
    uint32_t region = message->posted.at.region;
    bool was_probed = region != TRACE_NONE && trace->regions.items[region].traits & TRAIT_PROBES;
    return (struct route){message->send.at, was_probed ? message->recv.at : message->posted.at,
                          message->recv.at};
}

static void add_message(struct volume *volume, const struct message *message)
{
    volume->messages++;
    volume->bytes += message->bytes;
}

static void add_to_pair(struct map *pairs, const struct trace *trace, const struct message *message)
{
    struct route route = route_of(trace, message);
    bool is_new;
    struct line_pair *pair = map_at(pairs, &route, &is_new);
    if (is_new)
        *pair = (struct line_pair){route, .least_latency_ns = INT64_MAX};
    int64_t latency_ns = message->arrival_ns - message->send.begin_ns;
    int64_t in_call_ns = message->arrival_ns - message->recv.begin_ns;
    add_message(&pair->volume, message);
    pair->latency_sum_ns += (double)latency_ns;
    pair->transfer_sum_ns += (double)(in_call_ns < latency_ns ? in_call_ns : latency_ns);
    LOWER(pair->least_latency_ns, latency_ns);
    RAISE(pair->most_latency_ns, latency_ns);
}

static void add_to_edge(struct map *edges, const struct message *message)
{
    struct edge *edge = map_at(edges, (uint32_t[]){message->send.rank, message->recv.rank}, NULL);
    edge->from = message->send.rank;
    edge->to = message->recv.rank;
    add_message(&edge->volume, message);
}

static int by_volume(const void *left, const void *right)
{
    const struct line_pair *a = left, *b = right;
    return ORDER(b->volume.bytes, a->volume.bytes) ?: ORDER(b->volume.messages, a->volume.messages) ?: memcmp(&a->route, &b->route, sizeof a->route);
}

static int most_messages_first(const void *left, const void *right)
{
    const struct line_pair *a = left, *b = right;
    return ORDER(b->volume.messages, a->volume.messages) ?: by_volume(a, b);
}

static void add_to_group(struct map *groups, const struct trace *trace,
                         const struct line_pair *pair)
{
    struct route key = pair->route;
    key.send.site = group_of(trace->groups, key.send.site);
    key.recv.site = group_of(trace->groups, key.recv.site);
    key.completion.site = group_of(trace->groups, key.completion.site);
    bool is_new;
    struct line_pair *group = map_at(groups, &key, &is_new);
    if (is_new)
        *group = (struct line_pair){pair->route, .least_latency_ns = INT64_MAX};
    group->volume.messages += pair->volume.messages;
    group->volume.bytes += pair->volume.bytes;
    group->latency_sum_ns += pair->latency_sum_ns;
    group->transfer_sum_ns += pair->transfer_sum_ns;
    LOWER(group->least_latency_ns, pair->least_latency_ns);
    RAISE(group->most_latency_ns, pair->most_latency_ns);
    *ARRAY_PUSH(&group->send_paths) =
        (struct path_share){pair->route.send.site, pair->volume.messages};
    *ARRAY_PUSH(&group->recv_paths) =
        (struct path_share){pair->route.recv.site, pair->volume.messages};
}

/* Turns the pairs of paths into pairs of groups. */
static void group_pairs(struct traffic *traffic)
{
    struct map groups = MAP_OF(struct route, struct line_pair);
    ARRAY_SORT(&traffic->pairs, most_messages_first);
    ARRAY_EACH (pair, &traffic->pairs)
        add_to_group(&groups, traffic->trace, pair);
    traffic->pairs.count = 0;
    for (size_t i = 0; i < groups.count; i++)
        *ARRAY_PUSH(&traffic->pairs) = *(struct line_pair *)map_value(&groups, i);
    map_free(&groups);
}

static int by_ranks(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return ORDER(a->from, b->from) ?: ORDER(a->to, b->to);
}

static int by_time(const void *left, const void *right)
{
    const struct message_departure *a = left, *b = right;
    return ORDER(a->ns, b->ns) ?: ORDER(a->message, b->message);
}

struct traffic traffic_sum(const struct trace *trace, const struct analysis *analysis,
                           const struct filter *filter, bool with_departures)
{
    struct traffic traffic = {.trace = trace, .analysis = analysis};
    struct map pairs = MAP_OF(struct route, struct line_pair),
               edges = MAP_OF(uint32_t[2], struct edge);
    traffic.communicators = allocate(trace->communicators.count, sizeof *traffic.communicators);
    for (size_t number = 0; number < analysis_message_count(analysis); number++) {
        struct message message;
        if (!analysis_message(analysis, number, &message) || !filter_passes(filter, &message))
            continue;
        add_message(&traffic.total, &message);
        add_message(&traffic.communicators[message.communicator], &message);
        add_to_pair(&pairs, trace, &message);
        add_to_edge(&edges, &message);
        if (with_departures)
            *ARRAY_PUSH(&traffic.departures) =
                (struct message_departure){message.send.begin_ns, number};
    }
    for (size_t i = 0; i < pairs.count; i++)
        *ARRAY_PUSH(&traffic.pairs) = *(struct line_pair *)map_value(&pairs, i);
    for (size_t i = 0; i < edges.count; i++)
        *ARRAY_PUSH(&traffic.edges) = *(struct edge *)map_value(&edges, i);
    map_free(&pairs);
    map_free(&edges);
    group_pairs(&traffic);
    ARRAY_SORT(&traffic.pairs, by_volume);
    ARRAY_SORT(&traffic.edges, by_ranks);
    ARRAY_SORT(&traffic.departures, by_time);
    return traffic;
}

void traffic_free(struct traffic *traffic)
{
    ARRAY_EACH (pair, &traffic->pairs) {
        ARRAY_FREE(&pair->send_paths);
        ARRAY_FREE(&pair->recv_paths);
    }
    ARRAY_FREE(&traffic->pairs);
    ARRAY_FREE(&traffic->edges);
    ARRAY_FREE(&traffic->departures);
    free(traffic->communicators);
}
