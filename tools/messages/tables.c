#include "base/units.h"
#include "tools/messages/traffic.h"

#include <math.h>

/* Longer text comes in pages, each aligned under its own heading. */
enum { ROWS_PER_PAGE = 10000 };

#define VOLUME_COLUMNS                                                                             \
    {"Messages", "messages", COLUMN_COUNT, false},                                                 \
    {                                                                                              \
        "Bytes", "bytes", COLUMN_BYTES, false                                                      \
    }
#define ROUTE_COLUMNS                                                                              \
    {"Sent at", NULL, COLUMN_TEXT, false}, CALL_COLUMNS("send_call", "send"),                      \
        {"Received at", NULL, COLUMN_TEXT, false}, CALL_COLUMNS("recv_call", "recv"),              \
        CALL_COLUMNS("completion_call", "completion")

static void table_volume(struct table *table, const struct volume *volume)
{
    table_integer(table, volume->messages);
    table_integer(table, volume->bytes);
}

static void table_route(struct table *table, const struct trace *trace, const struct route *route)
{
    table_call_label(table, trace, route->send);
    table_call(table, trace, route->send);
    table_call_label(table, trace, route->recv);
    table_call(table, trace, route->recv);
    table_call(table, trace, route->completion);
}

/* Blank where the receive is missing. */
static void table_latency(struct table *table, const struct route *route, double ns)
{
    table_real(table, route->recv.region == TRACE_NONE ? NAN : ns / NS_PER_SECOND);
}

static size_t count_pairs(const struct traffic *traffic)
{
    return traffic->pairs.count;
}

static void add_pair(struct table *table, const struct traffic *traffic, size_t row)
{
    const struct line_pair *pair = &traffic->pairs.items[row];
    double count = (double)pair->volume.messages;
    table_route(table, traffic->trace, &pair->route);
    table_volume(table, &pair->volume);
    table_latency(table, &pair->route, pair->latency_sum_ns / count);
    table_latency(table, &pair->route, (double)pair->least_latency_ns);
    table_latency(table, &pair->route, (double)pair->most_latency_ns);
    table_latency(table, &pair->route, pair->transfer_sum_ns / count);
}

static const struct column pair_columns[] = {ROUTE_COLUMNS,
                                             VOLUME_COLUMNS,
                                             {"Latency", "mean_latency_s", COLUMN_SECONDS, false},
                                             {NULL, "min_latency_s", COLUMN_SECONDS, false},
                                             {"Longest", "max_latency_s", COLUMN_SECONDS, false},
                                             {"Transfer", "mean_transfer_s", COLUMN_SECONDS, false},
                                             {0}};
const struct listing pair_listing = {pair_columns, count_pairs, add_pair};

static size_t count_edges(const struct traffic *traffic)
{
    return traffic->edges.count;
}

static void add_edge(struct table *table, const struct traffic *traffic, size_t row)
{
    const struct edge *edge = &traffic->edges.items[row];
    table_integer(table, edge->from);
    table_integer(table, edge->to);
    table_volume(table, &edge->volume);
}

static const struct column edge_columns[] = {
    {"From", "from", COLUMN_ID, false}, {"To", "to", COLUMN_ID, false}, VOLUME_COLUMNS, {0}};
const struct listing matrix_listing = {edge_columns, count_edges, add_edge};

static size_t count_communicators(const struct traffic *traffic)
{
    return traffic->trace->communicators.count;
}

static void add_communicator(struct table *table, const struct traffic *traffic, size_t row)
{
    table_integer(table, row);
    table_text(table, traffic->trace->communicators.items[row].name);
    table_volume(table, &traffic->communicators[row]);
}

static const struct column communicator_columns[] = {
    {"Communicator", "communicator", COLUMN_ID, false},
    {"Name", "name", COLUMN_TEXT, false},
    VOLUME_COLUMNS,
    {0}};
const struct listing communicator_listing = {communicator_columns, count_communicators,
                                             add_communicator};

static size_t count_messages(const struct traffic *traffic)
{
    return traffic->departures.count;
}

static void add_single_message(struct table *table, const struct traffic *traffic, size_t row)
{
    struct message message;
    analysis_message(traffic->analysis, traffic->departures.items[row].message, &message);
    struct route route = route_of(traffic->trace, &message);
    char sent[32];
    snprintf(sent, sizeof sent, "%.9f", seconds_of(message.send.begin_ns));
    table_text(table, sent);
    table_real(table, seconds_of(message.send.begin_ns));
    table_latency(table, &route, (double)(message.arrival_ns - message.send.begin_ns));
    table_integer(table, message.send.rank);
    table_integer(table, message.recv.rank);
    table_integer(table, message.tag);
    table_integer(table, message.communicator);
    table_integer(table, message.bytes);
    table_route(table, traffic->trace, &route);
}

static const struct column message_columns[] = {{"Sent (s)", NULL, COLUMN_TEXT, false},
                                                {NULL, "sent_s", COLUMN_SECONDS, false},
                                                {"Latency", "latency_s", COLUMN_SECONDS, false},
                                                {"From", "from", COLUMN_ID, false},
                                                {"To", "to", COLUMN_ID, false},
                                                {"Tag", "tag", COLUMN_ID, false},
                                                {"Comm", "communicator", COLUMN_ID, false},
                                                {"Bytes", "bytes", COLUMN_BYTES, false},
                                                ROUTE_COLUMNS,
                                                {0}};
const struct listing message_listing = {message_columns, count_messages, add_single_message};

void print_listing_text(const struct listing *listing, const struct traffic *traffic,
                        size_t max_rows)
{
    size_t count = listing->row_count(traffic);
    size_t shown = max_rows && max_rows < count ? max_rows : count, row = 0;
    struct table table = {.columns = listing->columns};
    do {
        for (size_t end = row + ROWS_PER_PAGE; row < shown && row < end; row++)
            listing->add_row(&table, traffic, row);
        table_print(&table, stdout, 0);
        table_free(&table);
    } while (row < shown && !ferror(stdout));
    if (shown < count)
        printf("... and %s more (--top 0 shows them)\n", format_count(count - shown).text);
}

void print_listing_csv(const struct listing *listing, const struct traffic *traffic)
{
    struct table table = {.columns = listing->columns};
    table_print_csv_heading(&table, stdout);
    for (size_t row = 0; row < listing->row_count(traffic) && !ferror(stdout); row++) {
        listing->add_row(&table, traffic, row);
        table_print_csv_rows(&table, stdout);
        table_free(&table);
    }
}

void print_listing_json(const struct listing *listing, const struct traffic *traffic)
{
    struct table table = {.columns = listing->columns};
    putchar('[');
    for (size_t row = 0; row < listing->row_count(traffic) && !ferror(stdout); row++) {
        listing->add_row(&table, traffic, row);
        json_t *rows = table_json(&table);
        printf("%s\n  ", row ? "," : "");
        json_dumpf(json_array_get(rows, 0), stdout, JSON_STYLE);
        json_decref(rows);
        table_free(&table);
    }
    printf("\n]");
}
