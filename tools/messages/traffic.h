/* The messages that pass a filter, summed by their lines, their ranks and their communicators. */
#pragma once

#include "tools/messages/filter.h"
#include "tools/trace/labels.h"

struct volume {
    uint64_t messages, bytes;
};

struct route {
    struct call_site send, recv, completion;
};

struct line_pair {
    struct route route; /* the paths of most of its messages */
    path_shares send_paths, recv_paths;
    struct volume volume;
    double latency_sum_ns, transfer_sum_ns;
    int64_t least_latency_ns, most_latency_ns;
};

struct edge {
    uint32_t from, to;
    struct volume volume;
};

struct message_departure {
    int64_t ns;
    size_t message;
};

struct traffic {
    const struct trace *trace;
    const struct analysis *analysis;
    struct volume total;
    ARRAY(struct line_pair) pairs;              /* most bytes first */
    ARRAY(struct edge) edges;                   /* by sender, then receiver */
    struct volume *communicators;               /* by communicator */
    ARRAY(struct message_departure) departures; /* in order of time, if asked for */
};

struct traffic traffic_sum(const struct trace *trace, const struct analysis *analysis,
                           const struct filter *filter, bool with_departures);
void traffic_free(struct traffic *traffic);
struct route route_of(const struct trace *trace, const struct message *message);

/* These are long tables, which read the traffic as they are printed. */
typedef struct table table_maker(const struct traffic *traffic);
table_maker pairs_table, matrix_table, communicators_table, messages_table;

void print_heat_map(const struct traffic *traffic, bool by_messages);
