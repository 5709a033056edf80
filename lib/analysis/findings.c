#include "analysis/findings.h"

/* How many of a late thread's calls are searched for the next wait of a chain. */
enum { CALLS_SEARCHED = 256 };

struct finding_sum {
    struct finding finding;
    uint32_t number, longest_call;
    int64_t longest_ns, chief_paths_ns;
};

struct origin_sum {
    struct origin chief;
    int64_t ns;
};

struct finding_rank {
    uint32_t finding, rank;
};

struct finding_paths {
    uint32_t finding, at, cause;
};

struct findings findings_start(const struct analysis *analysis)
{
    uint32_t *groups = allocate(analysis->call_sites.count, sizeof *groups);
    struct map firsts = MAP_OF(struct call_site, uint32_t);
    for (uint32_t i = 0; i < analysis->call_sites.count; i++) {
        struct call_site at = grouped_call(analysis, i);
        bool is_new;
        uint32_t *first = map_at(&firsts, &at, &is_new);
        groups[i] = *first = is_new ? i : *first;
    }
    map_free(&firsts);
    return (struct findings){analysis,         groups,           MEMO_OF(struct finding_sum),
                             MEMO_OF(int64_t), MEMO_OF(int64_t), MEMO_OF(struct origin_sum)};
}

struct stretch_key grouped_stretch(const struct findings *findings, struct stretch_key key)
{
    return (struct stretch_key){findings->groups[key.from],
                                key.to == TRACE_NONE ? TRACE_NONE : findings->groups[key.to]};
}

static struct finding_sum *sum_for(struct findings *findings, uint32_t index)
{
    const struct analysis *analysis = findings->analysis;
    const struct traced_call *call = &analysis->calls.items[index];
    bool is_new;
    struct finding_sum *sum =
        memo_at(&findings->sums, call->wait_kind, findings->groups[call_site_of(analysis, index)],
                findings->groups[call_site_of(analysis, call->cause)], 0, &is_new);
    if (is_new)
        sum->number = findings->sums.map.count - 1;
    return sum;
}

void findings_add(struct findings *findings, uint32_t rank, uint32_t index, int64_t ns)
{
    const struct analysis *analysis = findings->analysis;
    const struct traced_call *call = &analysis->calls.items[index];
    uint32_t at = call_site_of(analysis, index), cause = call_site_of(analysis, call->cause);
    struct finding_sum *sum = sum_for(findings, index);
    struct finding *finding = &sum->finding;
    bool is_new = !finding->count;
    finding->ns += ns;
    finding->count++;
    if (ns > sum->longest_ns) {
        sum->longest_ns = ns;
        sum->longest_call = index;
    }
    if (is_new || finding->ranks.list.items[finding->ranks.list.count - 1].rank != rank)
        ARRAY_PUSH(&finding->ranks.list)->rank = rank;
    finding->ranks.list.items[finding->ranks.list.count - 1].ns += ns;
    uint32_t cause_rank = analysis->trace->threads.items[thread_of(analysis, call->cause)].rank;
    *(int64_t *)memo_at(&findings->cause_ranks, sum->number, cause_rank, 0, 0, &is_new) += ns;
    *(int64_t *)memo_at(&findings->paths, sum->number, at, cause, 0, &is_new) += ns;
}

void findings_add_origin(struct findings *findings, const struct origin *origin)
{
    bool is_new;
    struct origin_sum *sum = memo_at(&findings->origins, sum_for(findings, origin->call)->number,
                                     origin->rank, origin->cause, 0, &is_new);
    sum->ns += origin->ns;
    if (is_new || origin->ns > sum->chief.ns)
        sum->chief = *origin;
}

/* The late thread's longest wait during this one, or else its last before; or TRACE_NONE. */
static uint32_t wait_behind(const struct analysis *analysis, uint32_t waiter)
{
    const struct traced_call *calls = analysis->calls.items;
    uint32_t cause = calls[waiter].cause, longest = TRACE_NONE;
    uint32_t first = analysis->first_calls[thread_of(analysis, cause)];
    int64_t longest_ns = 0;
    for (uint32_t i = cause; i-- > first && cause - i <= CALLS_SEARCHED;) {
        int64_t end_ns = wait_end_ns(analysis, &calls[i]);
        if (longest != TRACE_NONE && end_ns <= calls[waiter].begin_ns)
            break;
        if (end_ns - calls[i].begin_ns > longest_ns) {
            longest = i;
            longest_ns = end_ns - calls[i].begin_ns;
        }
    }
    return longest;
}

/* Leaves no chain unless the longest waits lead to the origin's rank. */
static void follow_chain(const struct analysis *analysis, uint32_t waiter, struct finding *finding)
{
    const struct traced_call *calls = analysis->calls.items;
    while (view_of(analysis, calls[waiter].cause).rank != finding->origin_rank) {
        waiter = wait_behind(analysis, waiter);
        if (waiter == TRACE_NONE || finding->chain.count == analysis->trace->threads.count) {
            ARRAY_FREE(&finding->chain);
            return;
        }
        struct call_view call = view_of(analysis, waiter);
        *ARRAY_PUSH(&finding->chain) =
            (struct chain_link){call.rank, calls[waiter].wait_kind, call.at};
    }
}

static void choose_origins(struct findings *findings)
{
    const struct map *origins = &findings->origins.map;
    struct origin_sum *chiefs = allocate(findings->sums.map.count, sizeof *chiefs);
    for (size_t i = 0; i < origins->count; i++) {
        const struct origin_sum *origin = map_value(origins, i);
        struct origin_sum *chief = &chiefs[*(uint32_t *)map_key(origins, i)];
        if (origin->ns > chief->ns)
            *chief = *origin;
    }
    for (size_t i = 0; i < findings->sums.map.count; i++) {
        struct finding *finding =
            &((struct finding_sum *)map_value(&findings->sums.map, i))->finding;
        finding->origin_rank = chiefs[i].chief.rank;
        finding->origin = chiefs[i].chief.what;
        finding->origin_share = (double)chiefs[i].ns / (double)finding->ns;
        follow_chain(findings->analysis, chiefs[i].chief.call, finding);
    }
    free(chiefs);
}

static void share_out_paths(struct findings *findings)
{
    const struct call_site *sites = findings->analysis->call_sites.items;
    for (size_t i = 0; i < findings->paths.map.count; i++) {
        const struct finding_paths *key = map_key(&findings->paths.map, i);
        int64_t ns = *(int64_t *)map_value(&findings->paths.map, i);
        struct finding_sum *sum = map_value(&findings->sums.map, key->finding);
        *ARRAY_PUSH(&sum->finding.paths) = (struct path_share){sites[key->at].site, ns};
        *ARRAY_PUSH(&sum->finding.cause_paths) = (struct path_share){sites[key->cause].site, ns};
        if (ns > sum->chief_paths_ns) {
            sum->chief_paths_ns = ns;
            sum->finding.at = sites[key->at];
            sum->finding.cause = sites[key->cause];
        }
    }
}

static int by_time(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: ORDER(a->longest.call.begin_ns, b->longest.call.begin_ns);
}

void findings_finish(struct findings *findings, struct wait_report *report)
{
    const struct analysis *analysis = findings->analysis;
    share_out_paths(findings);
    choose_origins(findings);
    for (size_t i = 0; i < findings->sums.map.count; i++) {
        struct finding_sum *sum = map_value(&findings->sums.map, i);
        struct finding *finding = &sum->finding;
        finding->longest = wait_of(analysis, sum->longest_call);
        finding->kind = finding->longest.kind;
        *ARRAY_PUSH(&report->findings) = *finding;
    }
    for (size_t i = 0; i < findings->cause_ranks.map.count; i++) {
        const struct finding_rank *key = map_key(&findings->cause_ranks.map, i);
        *ARRAY_PUSH(&report->findings.items[key->finding].cause_ranks.list) =
            (struct rank_time){key->rank, *(int64_t *)map_value(&findings->cause_ranks.map, i)};
    }
    ARRAY_EACH (finding, &report->findings) {
        sort_rank_times(&finding->ranks);
        sort_rank_times(&finding->cause_ranks);
    }
    ARRAY_SORT(&report->findings, by_time);
    memo_free(&findings->sums);
    memo_free(&findings->cause_ranks);
    memo_free(&findings->paths);
    memo_free(&findings->origins);
    free(findings->groups);
}
