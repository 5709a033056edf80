/* The strongly connected parts of the graph of stuck ranks. Awaited sets are nodes too, after the
 * ranks, so that a collective costs as many edges as it has members. */
#include "hang/job.h"

enum { FORWARD, BACKWARD };

struct graph_node {
    ARRAY(uint32_t) edges[2];
    size_t next_edge;
    bool visited, searched;
    uint32_t part; /* from 1 */
    uint32_t parent, distance;
};

typedef ARRAY(uint32_t) node_list;

static void add_edge(struct graph_node *nodes, uint32_t from, uint32_t to)
{
    *ARRAY_PUSH(&nodes[from].edges[FORWARD]) = to;
    *ARRAY_PUSH(&nodes[to].edges[BACKWARD]) = from;
}

static void add_edges(const struct job_status *job, struct graph_node *nodes,
                      enum blockage blockage)
{
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (wait, &thread->waits)
                if (job->ranks[rank].blockage >= blockage && wait->fatal)
                    add_edge(nodes, rank, job->size + wait->set);
    for (uint32_t i = 0; i < job->awaited_sets.count; i++)
        EACH_RANK_IN (rank, &job->awaited_sets.items[i].ranks)
            if (job->ranks[rank].blockage >= blockage)
                add_edge(nodes, job->size + i, rank);
}

/* Kosaraju's first pass, without recursion: a chain may be as long as the job. */
static node_list finishing_order(struct graph_node *nodes, uint32_t count)
{
    node_list order = {0}, path = {0};
    for (uint32_t start = 0; start < count; start++) {
        if (!nodes[start].visited)
            *ARRAY_PUSH(&path) = start;
        while (path.count) {
            uint32_t top = path.items[path.count - 1];
            struct graph_node *node = &nodes[top];
            node->visited = true;
            if (node->next_edge == node->edges[FORWARD].count) {
                *ARRAY_PUSH(&order) = top;
                path.count--;
                continue;
            }
            uint32_t next = node->edges[FORWARD].items[node->next_edge++];
            if (!nodes[next].visited)
                *ARRAY_PUSH(&path) = next;
        }
    }
    ARRAY_FREE(&path);
    return order;
}

static void number_parts(struct graph_node *nodes, uint32_t count)
{
    node_list order = finishing_order(nodes, count), open = {0};
    for (size_t i = order.count; i-- > 0;) {
        for (*ARRAY_PUSH(&open) = order.items[i]; open.count;) {
            struct graph_node *node = &nodes[open.items[--open.count]];
            if (node->part)
                continue;
            node->part = order.items[i] + 1;
            ARRAY_EACH (other, &node->edges[BACKWARD])
                *ARRAY_PUSH(&open) = *other;
        }
    }
    ARRAY_FREE(&open);
    ARRAY_FREE(&order);
}

/* Breadth first and against the edges, so that parents lead forwards. A wildcard's set includes
 * the rank that waits, which does not make that rank wait for itself. */
static void find_circle(const struct job_status *job, struct graph_node *nodes, struct cycle *cycle)
{
    uint32_t start = cycle->ranks.items[0].first, first = NO_INDEX;
    node_list queue = {0};
    *ARRAY_PUSH(&queue) = start;
    nodes[start].searched = true;
    for (size_t i = 0; i < queue.count; i++) {
        uint32_t at = queue.items[i];
        ARRAY_EACH (other, &nodes[at].edges[BACKWARD])
            if (!nodes[*other].searched && nodes[*other].part == nodes[start].part) {
                nodes[*other].searched = true;
                nodes[*other].parent = at;
                nodes[*other].distance = nodes[at].distance + 1;
                *ARRAY_PUSH(&queue) = *other;
            }
    }
    ARRAY_EACH (set, &nodes[start].edges[FORWARD])
        ARRAY_EACH (rank, &nodes[*set].edges[FORWARD]) {
            bool counts = *rank != start || job->awaited_sets.items[*set - job->size].size == 1;
            if (counts && nodes[*rank].part == nodes[start].part &&
                (first == NO_INDEX || nodes[*rank].distance < nodes[first].distance))
                first = *rank;
        }
    if (first != NO_INDEX)
        *ARRAY_PUSH(&cycle->circle) = start;
    for (uint32_t at = first; first != NO_INDEX && at != start; at = nodes[at].parent)
        if (at < job->size)
            *ARRAY_PUSH(&cycle->circle) = at;
    ARRAY_FREE(&queue);
}

struct cycles find_cycles(const struct job_status *job, enum blockage blockage,
                          const rank_list *known)
{
    uint32_t count = job->size + job->awaited_sets.count;
    struct graph_node *nodes = allocate(count, sizeof *nodes);
    add_edges(job, nodes, blockage);
    number_parts(nodes, count);
    struct map parts = MAP_OF(uint32_t, struct cycle);
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (job->ranks[rank].blockage >= blockage)
            rank_list_add(&((struct cycle *)map_at(&parts, &nodes[rank].part, NULL))->ranks, rank,
                          rank);
    struct cycles cycles = {0};
    for (size_t i = 0; i < parts.count; i++) {
        struct cycle *cycle = map_value(&parts, i);
        bool is_new = true;
        EACH_RANK_IN (rank, &cycle->ranks)
            is_new &= !rank_list_contains(known, rank);
        /* A part of one node has no edge to search along. */
        bool has_edge = false;
        const struct graph_node *first = &nodes[cycle->ranks.items[0].first];
        ARRAY_EACH (set, &first->edges[FORWARD])
            has_edge |= nodes[*set].part == first->part;
        if (is_new && has_edge)
            find_circle(job, nodes, cycle);
        if (!cycle->circle.count) {
            ARRAY_FREE(&cycle->ranks);
            continue;
        }
        *ARRAY_PUSH(&cycles.list) = *cycle;
        ARRAY_EACH (range, &cycle->ranks)
            rank_list_add(&cycles.ranks, range->first, range->last);
    }
    map_free(&parts);
    for (uint32_t i = 0; i < count; i++) {
        ARRAY_FREE(&nodes[i].edges[FORWARD]);
        ARRAY_FREE(&nodes[i].edges[BACKWARD]);
    }
    free(nodes);
    return cycles;
}
