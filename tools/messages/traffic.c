#include "tools/messages/traffic.h"

#include "base/map.h"
#include "calls/traits.h"
#include "workers/sums.h"

enum { NS_PER_MS = 1000000 };

/* One worker's. */
struct tally_of_messages {
    struct traffic *traffic;
    const struct filter *filter;
    bool lists_messages;
    struct map pairs;
    struct edge edge; /* the current one */
};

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

static void add_time(struct time_sum *sum, struct time_sum more)
{
    sum->ms += more.ms + (sum->ns + more.ns) / NS_PER_MS;
    sum->ns = (sum->ns + more.ns) % NS_PER_MS;
}

/* Leaves the route and the paths as they are. */
static void add_pair(void *total, const void *part)
{
    struct line_pair *sum = total;
    const struct line_pair *pair = part;
    sum->volume.messages += pair->volume.messages;
    sum->volume.bytes += pair->volume.bytes;
    add_time(&sum->latency, pair->latency);
    add_time(&sum->transfer, pair->transfer);
    LOWER(sum->least_latency_ns, pair->least_latency_ns);
    RAISE(sum->most_latency_ns, pair->most_latency_ns);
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
    add_pair(pair,
             &(struct line_pair){.volume = {1, message->bytes},
                                 .latency.ns = latency_ns,
                                 .transfer.ns = in_call_ns < latency_ns ? in_call_ns : latency_ns,
                                 .least_latency_ns = latency_ns,
                                 .most_latency_ns = latency_ns});
}

static void end_edge(struct tally_of_messages *tally)
{
    if (!tally->edge.volume.messages)
        return;
    *(struct edge *)sorted_push(&tally->traffic->own_rows) = tally->edge;
    tally->traffic->edge_count++;
}

static void count_message(void *context, const struct message *message)
{
    struct tally_of_messages *tally = context;
    struct traffic *traffic = tally->traffic;
    if (!filter_passes(tally->filter, message))
        return;
    add_message(&traffic->total, message);
    if (tally->lists_messages) {
        *(struct listed_message *)sorted_push(&traffic->own_rows) = (struct listed_message){
            message->send.begin_ns, message->send.rank, message->order, *message};
        return;
    }
    add_message(&traffic->communicators[message->communicator], message);
    add_to_pair(&tally->pairs, traffic->trace, message);
    if (tally->edge.from != message->send.rank || tally->edge.to != message->recv.rank) {
        end_edge(tally);
        tally->edge = (struct edge){message->send.rank, message->recv.rank, {0}};
    }
    add_message(&tally->edge.volume, message);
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
    add_pair(group, pair);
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

void traffic_sum(struct traffic *traffic, const struct trace *trace,
                 const struct analysis *analysis, const struct filter *filter, bool lists_messages)
{
    size_t communicators = trace->communicators.count;
    *traffic = (struct traffic){
        trace, analysis, .communicators = allocate(communicators, sizeof(struct volume)),
        .own_rows = lists_messages ? SORTED_LIST_OF(struct listed_message, 3)
                                   : SORTED_LIST_OF(struct edge, 2)};
    struct tally_of_messages tally = {traffic, filter, lists_messages,
                                      .pairs = MAP_OF(struct route, struct line_pair)};
    analysis_each_own_message(analysis, count_message, &tally);
    end_edge(&tally);
    sum_everywhere(&traffic->total, 1, sizeof traffic->total, NULL);
    sum_everywhere(&traffic->edge_count, 1, sizeof traffic->edge_count, NULL);
    sum_everywhere(traffic->communicators, communicators, sizeof(struct volume), NULL);
    sum_on_first(&tally.pairs, add_pair);
    for (size_t i = 0; i < tally.pairs.count; i++)
        *ARRAY_PUSH(&traffic->pairs) = *(struct line_pair *)map_value(&tally.pairs, i);
    map_free(&tally.pairs);
    group_pairs(traffic);
    ARRAY_SORT(&traffic->pairs, by_volume);
    traffic->rows = gathering_begin(&traffic->own_rows, NULL);
}

void traffic_free(struct traffic *traffic)
{
    ARRAY_EACH (pair, &traffic->pairs) {
        ARRAY_FREE(&pair->send_paths);
        ARRAY_FREE(&pair->recv_paths);
    }
    ARRAY_FREE(&traffic->pairs);
    gathering_end(traffic->rows);
    sorted_free(&traffic->own_rows);
    free(traffic->communicators);
}
