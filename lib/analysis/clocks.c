/* Moves clocks so that effects follow their causes, and bounds the error that remains. Whatever
 * one clock sees end after another saw it begin limits how far apart the two can be. */
#include "analysis/model.h"

enum { MAX_ROUNDS = 4, MAX_SWEEPS = 128, FIRST_ALLOWANCE_NS = 100 };
/* Clocks further apart than this, about 52 days, are left as they are. */
#define MAX_SHIFT_NS (INT64_C(1) << 52)
#define UNREACHED INT64_MAX

struct clock_pair {
    uint32_t from, to;
};

/* The calls of the thread that was looked up last. */
struct recent_thread {
    uint32_t first_call, end_call, clock;
};

struct graph {
    const struct analysis *analysis;
    struct memo edges; /* the least time from a cause on one clock to its effect on another */
    struct recent_thread causes, waiters;
    int64_t least_ns;
};

static uint32_t clock_of(const struct analysis *analysis, struct recent_thread *recent,
                         uint32_t call)
{
    if (call < recent->first_call || call >= recent->end_call) {
        const struct trace *trace = analysis->trace;
        uint32_t thread = thread_of(analysis, call);
        *recent =
            (struct recent_thread){analysis->first_calls[thread], analysis->first_calls[thread + 1],
                                   trace->ranks.items[trace->threads.items[thread].rank].clock};
    }
    return recent->clock;
}

static void add_edge(void *context, enum wait_kind kind, uint32_t waiter, uint32_t cause,
                     bool is_certain)
{
    struct graph *graph = context;
    const struct analysis *analysis = graph->analysis;
    if (!is_certain)
        return;
    struct clock_pair pair = {clock_of(analysis, &graph->causes, cause),
                              clock_of(analysis, &graph->waiters, waiter)};
    int64_t ns = analysis->calls.items[waiter].end_ns - analysis->calls.items[cause].begin_ns;
    if (pair.from == pair.to || ns > MAX_SHIFT_NS || ns < -MAX_SHIFT_NS)
        return;
    bool is_new;
    int64_t *least_ns = memo_at(&graph->edges, pair.from, pair.to, 0, 0, &is_new);
    if (is_new || ns < *least_ns)
        *least_ns = ns;
    LOWER(graph->least_ns, ns);
}

static void build_graph(struct graph *graph)
{
    memo_free(&graph->edges);
    graph->least_ns = 0;
    /* Where ends are missing, messages may be paired wrongly, and would make a good clock bad. */
    if (!graph->analysis->caveats.unmatched && !graph->analysis->caveats.dropped_pairs)
        each_message_dependency(graph->analysis, add_edge, graph);
    each_collective_dependency(graph->analysis, add_edge, graph);
}

/* Bellman and Ford's shortest paths, with the allowance added to each edge. Sweeps alternate in
 * direction so that long chains settle in a few. Returns false if the distances do not settle. */
static bool settle(const struct graph *graph, int64_t *distances, int64_t allowance_ns,
                   bool backwards)
{
    size_t count = graph->edges.map.count;
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        bool changed = false;
        for (size_t i = 0; i < count; i++) {
            size_t number = sweep % 2 ? count - 1 - i : i;
            const struct clock_pair *pair = map_key(&graph->edges.map, number);
            int64_t from = distances[backwards ? pair->to : pair->from];
            int64_t *to = &distances[backwards ? pair->from : pair->to];
            if (from > MAX_SHIFT_NS)
                continue;
            int64_t through =
                from + *(int64_t *)map_value(&graph->edges.map, number) + allowance_ns;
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
static bool shift_clocks(struct analysis *analysis, const struct graph *graph, int64_t *distances)
{
    struct trace *trace = analysis->trace;
    int64_t allowance_ns = 0;
    do {
        memset(distances, 0, trace->ranks.count * sizeof *distances);
        if (settle(graph, distances, allowance_ns, false))
            break;
        allowance_ns = allowance_ns ? 2 * allowance_ns : FIRST_ALLOWANCE_NS;
    } while (true);
    bool moved = false;
    for (uint32_t index = 0; index < trace->threads.count; index++) {
        struct trace_thread *thread = &trace->threads.items[index];
        int64_t ns = -distances[trace->ranks.items[thread->rank].clock];
        if (!ns)
            continue;
        moved = true;
        thread->shift_ns += ns;
        thread->begin_ns += ns;
        thread->end_ns += ns;
        thread->dropped_until_ns += ns;
        ARRAY_EACH (moment, &analysis->moments[index])
            moment->ns += ns;
        for (uint32_t i = analysis->first_calls[index]; i < analysis->first_calls[index + 1]; i++) {
            analysis->calls.items[i].begin_ns += ns;
            analysis->calls.items[i].end_ns += ns;
        }
    }
    return moved;
}

/* The farthest that any two clocks can be apart, by the quickest ways out from one and back to it.
 * -1 if some clock has no such ways. */
static int64_t round_trip_bound_ns(const struct graph *graph, int64_t *distances)
{
    const struct analysis *analysis = graph->analysis;
    const struct trace *trace = analysis->trace;
    int64_t bound_ns = -graph->least_ns;
    if (!graph->edges.map.count)
        return -1;
    for (int backwards = 0; backwards < 2; backwards++) {
        for (size_t clock = 0; clock < trace->ranks.count; clock++)
            distances[clock] = UNREACHED;
        distances[((struct clock_pair *)map_key(&graph->edges.map, 0))->from] = 0;
        if (!settle(graph, distances, -graph->least_ns, backwards))
            return -1;
        int64_t farthest_ns = 0;
        for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
            int64_t ns = distances[trace->ranks.items[trace->threads.items[thread].rank].clock];
            if (analysis->first_calls[thread] < analysis->first_calls[thread + 1] &&
                ns > farthest_ns)
                farthest_ns = ns;
        }
        if (farthest_ns == UNREACHED)
            return -1;
        bound_ns += farthest_ns;
    }
    return bound_ns;
}

static int64_t shift_of(const struct analysis *analysis, uint32_t call)
{
    return analysis->trace->threads.items[thread_of(analysis, call)].shift_ns;
}

static void count_corrections(struct analysis *analysis)
{
    struct caveats *caveats = &analysis->caveats;
    const struct traced_call *calls = analysis->calls.items;
    ARRAY_EACH (thread, &analysis->trace->threads)
        RAISE(caveats->largest_shift_ns, thread->shift_ns);
    ARRAY_EACH (pair, &analysis->messages) {
        if (!is_paired(pair))
            continue;
        uint32_t send = pair->send.posted, receive = pair->receive.done;
        int64_t ns = calls[receive].end_ns - calls[send].begin_ns;
        RAISE(caveats->largest_reversal_ns, -ns);
        caveats->corrected_messages +=
            ns < 0 || (ns < caveats->largest_shift_ns &&
                       ns < shift_of(analysis, receive) - shift_of(analysis, send));
    }
}

bool align_clocks(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct caveats *caveats = &analysis->caveats;
    struct graph graph = {.analysis = analysis, .edges = MEMO_OF(int64_t)};
    int64_t *distances = allocate(trace->ranks.count, sizeof *distances);
    bool has_clocks = false, moved = false;
    ARRAY_EACH (rank, &trace->ranks)
        has_clocks |= rank->clock != trace->ranks.items[0].clock;
    if (has_clocks)
        build_graph(&graph);
    /* A shift can change which member of a collective came last, and so the edges. */
    for (int round = 0; round < MAX_ROUNDS && graph.least_ns < 0; round++) {
        if (!shift_clocks(analysis, &graph, distances))
            break;
        moved = true;
        build_graph(&graph);
    }
    count_corrections(analysis);
    int64_t stated_ns = trace->clock_error_ns, seen_ns = caveats->largest_shift_ns - graph.least_ns;
    if (!has_clocks)
        caveats->clock_error_ns = caveats->largest_reversal_ns;
    else if (stated_ns >= seen_ns)
        caveats->clock_error_ns = stated_ns + caveats->largest_shift_ns;
    else
        caveats->clock_error_ns = round_trip_bound_ns(&graph, distances);
    free(distances);
    memo_free(&graph.edges);
    return moved;
}
