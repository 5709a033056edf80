/* Moves clocks so that effects follow their causes, and bounds the error that remains. Whatever
 * one clock sees end after another saw it begin limits how far apart the two can be.
 * The workers find these limits, and the first solves them. */
#include "analysis/dependencies.h"
#include "base/hash.h"
#include "lists/gathered.h"
#include "workers/workers.h"

enum { MAX_ROUNDS = 4, MAX_SWEEPS = 128, FIRST_ALLOWANCE_NS = 100, RECENT_EDGES = 1 << 14 };
/* Clocks further apart than this, about 52 days, are left as they are. */
#define MAX_SHIFT_NS (INT64_C(1) << 52)
#define UNREACHED INT64_MAX

/* The time from a cause on one clock to its effect on another. Only the least of a pair counts. */
struct clock_edge {
    int64_t from, to, ns, is_message;
};

struct clock_survey {
    struct sorted_list edges;
    struct clock_edge recent[RECENT_EDGES]; /* which make most others needless */
};

/* Only the first worker's has edges. */
struct graph {
    struct list edges;
    int64_t least_ns;
};

void survey_clocks(struct wait_inquiry *inquiry, const struct call_ref *waiter,
                   const struct call_ref *cause, bool is_message)
{
    struct clock_edge edge = {clock_of(inquiry->analysis, cause->id),
                              clock_of(inquiry->analysis, waiter->id),
                              waiter->end_ns - cause->begin_ns, is_message};
    if (edge.from == edge.to || edge.ns > MAX_SHIFT_NS || edge.ns < -MAX_SHIFT_NS)
        return;
    struct clock_edge *recent =
        &inquiry->clocks->recent[hash_mix(edge.from, 2 * edge.to + is_message) % RECENT_EDGES];
    if (recent->from != edge.from || recent->to != edge.to || recent->is_message != is_message ||
        edge.ns < recent->ns)
        *(struct clock_edge *)sorted_push(&inquiry->clocks->edges) = *recent = edge;
}

static void build_graph(struct wait_inquiry *inquiry, struct graph *graph)
{
    const struct caveats *caveats = &inquiry->analysis->caveats;
    inquiry->clocks = allocate(1, sizeof *inquiry->clocks);
    inquiry->clocks->edges = SORTED_LIST_OF(struct clock_edge, 3);
    pair_ends(inquiry);
    /* Where ends are missing, messages may be paired wrongly, and would make a good clock bad. */
    bool doubts_messages = workers_end_round(caveats->unmatched || caveats->dropped_pairs);
    struct clock_edge last = {.from = -1};
    graph->edges.count = 0;
    graph->least_ns = 0;
    GATHERED_EACH (struct clock_edge, edge, &inquiry->clocks->edges, NULL)
        if (!(edge->is_message && doubts_messages) && key_precedes(&last, edge, 2)) {
            *(struct clock_edge *)list_push(&graph->edges) = last = *edge;
            LOWER(graph->least_ns, edge->ns);
        }
    workers_share(&graph->least_ns, sizeof graph->least_ns);
    sorted_free(&inquiry->clocks->edges);
    free(inquiry->clocks);
    inquiry->clocks = NULL;
}

/* Bellman and Ford's shortest paths, with the allowance added to each edge. Sweeps alternate in
 * direction so that long chains settle in a few. Returns false if the distances do not settle. */
static bool settle(struct graph *graph, int64_t *distances, int64_t allowance_ns, bool backwards)
{
    size_t count = graph->edges.count;
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        bool changed = false;
        for (size_t i = 0; i < count; i++) {
            const struct clock_edge *edge = list_at(&graph->edges, sweep % 2 ? count - 1 - i : i);
            int64_t from = distances[backwards ? edge->to : edge->from];
            int64_t *to = &distances[backwards ? edge->from : edge->to];
            if (from > MAX_SHIFT_NS)
                continue;
            int64_t through = from + edge->ns + allowance_ns;
            if (through < -MAX_SHIFT_NS)
                return false;
            changed |= through < *to;
            LOWER(*to, through);
        }
        if (!changed)
            return true;
    }
    return false;
}

/* Moves each clock forward by the least that mends the order. Clocks that drift have no such
 * shift; they get the one that leaves the smallest reversals. Returns whether any moved. */
static bool shift_clocks(struct wait_inquiry *inquiry, struct graph *graph, int64_t *distances)
{
    struct trace *trace = inquiry->analysis->trace;
    int64_t allowance_ns = 0;
    do {
        memset(distances, 0, trace->ranks.count * sizeof *distances);
        if (settle(graph, distances, allowance_ns, false))
            break;
        allowance_ns = allowance_ns ? 2 * allowance_ns : FIRST_ALLOWANCE_NS;
    } while (true);
    workers_share(distances, trace->ranks.count * sizeof *distances);
    bool moved = false;
    for (uint32_t index = 0; index < trace->threads.count; index++) {
        struct trace_thread *thread = &trace->threads.items[index];
        int64_t ns = -distances[trace->ranks.items[thread->rank].clock];
        moved |= ns != 0;
        thread->shift_ns += ns;
        thread->begin_ns += ns;
        thread->end_ns += ns;
        thread->dropped_until_ns += ns;
        inquiry->analysis->threads[index].late_shift_ns += ns;
    }
    return moved;
}

static void shift_calls(struct analysis *analysis, uint32_t thread)
{
    const struct analysed_thread *facts = &analysis->threads[thread];
    int64_t ns = facts->late_shift_ns;
    for (uint64_t i = 0; ns && i < facts->moments.count; i++)
        ((struct moment *)list_change(analysis->moments, facts->moments.first + i))->ns += ns;
    for (call_id id = first_call(thread); ns && id < end_call(analysis, thread); id++) {
        struct traced_call *call = change_call(analysis, id);
        call->begin_ns += ns;
        call->end_ns += ns;
    }
}

/* The farthest that any two clocks can be apart, by the quickest ways out from one and back to it.
 * -1 if some clock has no such ways. */
static int64_t round_trip_bound_ns(const struct analysis *analysis, struct graph *graph,
                                   int64_t *distances)
{
    const struct trace *trace = analysis->trace;
    int64_t bound_ns = -graph->least_ns;
    if (!graph->edges.count)
        return -1;
    for (int backwards = 0; backwards < 2; backwards++) {
        for (size_t clock = 0; clock < trace->ranks.count; clock++)
            distances[clock] = UNREACHED;
        distances[((const struct clock_edge *)list_at(&graph->edges, 0))->from] = 0;
        if (!settle(graph, distances, -graph->least_ns, backwards))
            return -1;
        int64_t farthest_ns = 0;
        for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
            int64_t ns = distances[trace->ranks.items[trace->threads.items[thread].rank].clock];
            if (analysis->threads[thread].call_count && ns > farthest_ns)
                farthest_ns = ns;
        }
        if (farthest_ns == UNREACHED)
            return -1;
        bound_ns += farthest_ns;
    }
    return bound_ns;
}

bool align_clocks(struct wait_inquiry *inquiry)
{
    struct analysis *analysis = inquiry->analysis;
    const struct trace *trace = analysis->trace;
    struct caveats *caveats = &inquiry->loaded;
    struct graph graph = {LIST_OF(struct clock_edge), 0};
    int64_t *distances = allocate(trace->ranks.count, sizeof *distances);
    bool moved = false;
    build_graph(inquiry, &graph);
    /* A shift can change which member of a collective came last, and so the edges. */
    for (int round = 0; round < MAX_ROUNDS && graph.least_ns < 0; round++) {
        if (!shift_clocks(inquiry, &graph, distances))
            break;
        moved = true;
        build_graph(inquiry, &graph);
    }
    EACH_OWN_THREAD (thread, analysis)
        shift_calls(analysis, thread);
    ARRAY_EACH (thread, &trace->threads)
        RAISE(caveats->largest_shift_ns, thread->shift_ns);
    if (trace->clock_error_ns >= caveats->largest_shift_ns - graph.least_ns)
        caveats->clock_error_ns = trace->clock_error_ns + caveats->largest_shift_ns;
    else
        caveats->clock_error_ns = round_trip_bound_ns(analysis, &graph, distances);
    workers_share(&caveats->clock_error_ns, sizeof caveats->clock_error_ns);
    free(distances);
    list_free(&graph.edges);
    return moved;
}
