/* The messages that pass a filter, summed by their lines, their ranks and their communicators. */
#pragma once

#include "lists/gathered.h"
#include "tools/messages/filter.h"
#include "tools/trace/labels.h"

struct volume {
    uint64_t messages, bytes;
};

struct route {
    struct call_site send, recv, completion;
};

/* Exact, and too wide to overflow. */
struct time_sum {
    int64_t ms, ns;
};

static inline double sum_in_ns(struct time_sum sum)
{
    return (double)sum.ms * 1e6 + (double)sum.ns;
}

struct line_pair {
    struct route route; /* the paths of most of its messages */
    path_shares send_paths, recv_paths;
    struct volume volume;
    struct time_sum latency, transfer;
    int64_t least_latency_ns, most_latency_ns;
};

struct edge {
    int64_t from, to;
    struct volume volume;
};

struct listed_message {
    int64_t left_ns, sender, order;
    struct message message;
};

struct traffic {
    const struct trace *trace;
    const struct analysis *analysis;
    struct volume total;
    ARRAY(struct line_pair) pairs; /* most bytes first */
    struct volume *communicators;  /* by communicator */
    uint64_t edge_count;
    /* The edges by sender and then receiver, or the listed messages. They can be read once. */
    struct gathering *rows;
    struct sorted_list own_rows;
};

/* All workers call these two. Only the first gets the traffic. */
void traffic_sum(struct traffic *traffic, const struct trace *trace,
                 const struct analysis *analysis, const struct filter *filter, bool lists_messages);
void traffic_free(struct traffic *traffic);
struct route route_of(const struct trace *trace, const struct message *message);

/* These are long tables, which read the traffic as they are printed. */
typedef struct table table_maker(const struct traffic *traffic);
table_maker pairs_table, matrix_table, communicators_table, messages_table;

void print_heat_map(const struct traffic *traffic, bool by_messages);
