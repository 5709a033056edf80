#include "tools/messages/traffic.h"

#include <math.h>

#define VOLUME_COLUMNS                                                                             \
    {"Messages", "messages", COLUMN_COUNT, false},                                                 \
    {                                                                                              \
        "Bytes", "bytes", COLUMN_BYTES, false                                                      \
    }
#define ROUTE_COLUMNS                                                                              \
    {"Sent at", NULL, COLUMN_TEXT, false}, CALL_COLUMNS("send_call", "send"),                      \
        {"Received at", NULL, COLUMN_TEXT, false}, CALL_COLUMNS("recv_call", "recv"),              \
        CALL_COLUMNS("completion_call", "completion")
#define ROUTE_PATH_COLUMNS PATH_COLUMNS("send_"), PATH_COLUMNS("recv_"), PATH_COLUMNS("completion_")

static void table_volume(struct table *table, const struct volume *volume)
{
    table_integer(table, volume->messages);
    table_integer(table, volume->bytes);
}

static void table_route(struct table *table, const struct trace *trace, const struct route *route,
                        const path_shares *send_paths, const path_shares *recv_paths)
{
    table_call_label(table, trace, route->send, send_paths);
    table_call(table, trace, route->send);
    table_call_label(table, trace, route->recv, recv_paths);
    table_call(table, trace, route->recv);
    table_call(table, trace, route->completion);
}

static void table_route_paths(struct table *table, const struct trace *trace,
                              const struct route *route)
{
    table_call_path(table, trace, route->send);
    table_call_path(table, trace, route->recv);
    table_call_path(table, trace, route->completion);
}

/* Blank where the receive is missing. */
static void table_latency(struct table *table, const struct route *route, double ns)
{
    table_real(table, route->recv.region == TRACE_NONE ? NAN : ns / NS_PER_SECOND);
}

static void add_pair(struct table *table, const void *subject, size_t row)
{
    const struct traffic *traffic = subject;
    const struct line_pair *pair = &traffic->pairs.items[row];
    double count = (double)pair->volume.messages;
    table_route(table, traffic->trace, &pair->route, &pair->send_paths, &pair->recv_paths);
    table_volume(table, &pair->volume);
    table_latency(table, &pair->route, sum_in_ns(pair->latency) / count);
    table_latency(table, &pair->route, (double)pair->least_latency_ns);
    table_latency(table, &pair->route, (double)pair->most_latency_ns);
    table_latency(table, &pair->route, sum_in_ns(pair->transfer) / count);
    table_route_paths(table, traffic->trace, &pair->route);
}

struct table pairs_table(const struct traffic *traffic)
{
    static const struct column columns[] = {ROUTE_COLUMNS,
                                            VOLUME_COLUMNS,
                                            {"Latency", "mean_latency_s", COLUMN_SECONDS, false},
                                            {NULL, "min_latency_s", COLUMN_SECONDS, false},
                                            {"Longest", "max_latency_s", COLUMN_SECONDS, false},
                                            {"Transfer", "mean_transfer_s", COLUMN_SECONDS, false},
                                            ROUTE_PATH_COLUMNS,
                                            {0}};
    return (struct table){columns, .rows = {traffic->pairs.count, add_pair, traffic}};
}

static void add_edge(struct table *table, const void *subject, size_t row)
{
    (void)row;
    const struct traffic *traffic = subject;
    const struct edge *edge = gathering_first(traffic->rows);
    table_integer(table, edge->from);
    table_integer(table, edge->to);
    table_volume(table, &edge->volume);
    gathering_advance(traffic->rows);
}

struct table matrix_table(const struct traffic *traffic)
{
    static const struct column columns[] = {
        {"From", "from", COLUMN_ID, false}, {"To", "to", COLUMN_ID, false}, VOLUME_COLUMNS, {0}};
    return (struct table){columns, .rows = {traffic->edge_count, add_edge, traffic}};
}

static void add_communicator(struct table *table, const void *subject, size_t row)
{
    const struct traffic *traffic = subject;
    table_integer(table, row);
    table_text(table, traffic->trace->communicators.items[row].name);
    table_volume(table, &traffic->communicators[row]);
}

struct table communicators_table(const struct traffic *traffic)
{
    static const struct column columns[] = {{"Communicator", "communicator", COLUMN_ID, false},
                                            {"Name", "name", COLUMN_TEXT, false},
                                            VOLUME_COLUMNS,
                                            {0}};
    return (struct table){columns,
                          .rows = {traffic->trace->communicators.count, add_communicator, traffic}};
}

static void add_single_message(struct table *table, const void *subject, size_t row)
{
    const struct traffic *traffic = subject;
    struct message message =
        ((const struct listed_message *)gathering_first(traffic->rows))->message;
    gathering_advance(traffic->rows);
    (void)row;
    struct route route = route_of(traffic->trace, &message);
    char sent[32];
    snprintf(sent, sizeof sent, "%.9f", in_seconds(message.send.begin_ns));
    table_text(table, sent);
    table_real(table, in_seconds(message.send.begin_ns));
    table_latency(table, &route, (double)(message.arrival_ns - message.send.begin_ns));
    table_integer(table, message.send.rank);
    table_integer(table, message.recv.rank);
    table_integer(table, message.tag);
    table_integer(table, message.communicator);
    table_integer(table, message.bytes);
    table_route(table, traffic->trace, &route, NULL, NULL);
    table_route_paths(table, traffic->trace, &route);
}

struct table messages_table(const struct traffic *traffic)
{
    static const struct column columns[] = {{"Sent (s)", NULL, COLUMN_TEXT, false},
                                            {NULL, "sent_s", COLUMN_SECONDS, false},
                                            {"Latency", "latency_s", COLUMN_SECONDS, false},
                                            {"From", "from", COLUMN_ID, false},
                                            {"To", "to", COLUMN_ID, false},
                                            {"Tag", "tag", COLUMN_ID, false},
                                            {"Comm", "communicator", COLUMN_ID, false},
                                            {"Bytes", "bytes", COLUMN_BYTES, false},
                                            ROUTE_COLUMNS,
                                            ROUTE_PATH_COLUMNS,
                                            {0}};
    return (struct table){columns, .rows = {traffic->total.messages, add_single_message, traffic}};
}
