#include "analysis/findings.h"

enum { MAX_SAMPLES = 64 };

/* A moment of a wait. */
struct sample {
    uint32_t call;
    int64_t ns;
};

/* The samples lie `stride_ns` apart along the finding's waits, laid end to end. When they run out,
 * every other one is dropped and the stride doubles. */
struct finding_sum {
    struct finding finding;
    uint32_t number, longest_call;
    int64_t longest_ns, chief_paths_ns, stride_ns, next_sample_ns;
    ARRAY(struct sample) samples;
};

struct finding_rank {
    uint32_t finding, rank;
};

struct finding_paths {
    uint32_t finding, at, cause;
};

struct origin {
    uint32_t rank;
    struct stretch_key stretch;
};

struct findings findings_start(const struct analysis *analysis)
{
    uint32_t *groups = allocate(analysis->call_sites.count, sizeof *groups);
    struct map firsts = MAP_OF(struct call_site, uint32_t);
    for (uint32_t i = 0; i < analysis->call_sites.count; i++) {
        struct call_site at = analysis->call_sites.items[i];
        at.site = group_of(analysis->trace->groups, at.site);
        bool is_new;
        uint32_t *first = map_at(&firsts, &at, &is_new);
        groups[i] = *first = is_new ? i : *first;
    }
    map_free(&firsts);
    return (struct findings){analysis, groups, MEMO_OF(struct finding_sum), MEMO_OF(int64_t),
                             MEMO_OF(int64_t)};
}

struct stretch_key grouped_stretch(const struct findings *findings, struct stretch_key key)
{
    return (struct stretch_key){findings->groups[key.from],
                                key.to == TRACE_NONE ? TRACE_NONE : findings->groups[key.to]};
}

struct stretch stretch_of(const struct analysis *analysis, struct stretch_key key)
{
    const struct call_site *sites = analysis->call_sites.items;
    bool in_call = key.to == TRACE_NONE;
    return (struct stretch){sites[key.from], sites[in_call ? key.from : key.to], in_call, 1};
}

static int by_time_and_rank(const void *left, const void *right)
{
    const struct rank_time *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: ORDER(a->rank, b->rank);
}

void sort_rank_times(struct rank_times *times)
{
    ARRAY_SORT(&times->list, by_time_and_rank);
}

static void take_samples(struct finding_sum *sum, uint32_t call, int64_t begin_ns, int64_t ns)
{
    int64_t before_ns = sum->finding.ns;
    while (sum->next_sample_ns < before_ns + ns) {
        if (sum->samples.count == MAX_SAMPLES) {
            sum->samples.count /= 2;
            for (size_t i = 0; i < sum->samples.count; i++)
                sum->samples.items[i] = sum->samples.items[2 * i];
            sum->stride_ns *= 2;
        }
        *ARRAY_PUSH(&sum->samples) =
            (struct sample){call, begin_ns + (sum->next_sample_ns - before_ns)};
        sum->next_sample_ns += sum->stride_ns;
    }
}

void findings_add(struct findings *findings, uint32_t rank, uint32_t index, int64_t begin_ns,
                  int64_t ns)
{
    const struct analysis *analysis = findings->analysis;
    const struct traced_call *call = &analysis->calls.items[index];
    bool is_new;
    uint32_t at = call_site_of(analysis, index), cause = call_site_of(analysis, call->cause);
    struct finding_sum *sum = memo_at(&findings->sums, call->wait_kind, findings->groups[at],
                                      findings->groups[cause], 0, &is_new);
    if (is_new) {
        sum->stride_ns = 1;
        sum->number = findings->sums.map.count - 1;
    }
    take_samples(sum, index, begin_ns, ns);
    struct finding *finding = &sum->finding;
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

/* Asks what the late thread was doing at the sample's moment, and while the answer is "waiting",
 * asks the same of the thread that it waited for. Adds those waits to the finding, if given. */
static struct origin follow(const struct analysis *analysis, struct sample sample,
                            struct finding *finding)
{
    const struct traced_call *calls = analysis->calls.items;
    uint32_t waiter = sample.call;
    for (size_t hops = 0;; hops++) {
        uint32_t thread = thread_of(analysis, calls[waiter].cause);
        uint32_t next = call_after(analysis, thread, sample.ns);
        struct origin origin = {analysis->trace->threads.items[thread].rank,
                                stretch_before(analysis, thread, next)};
        if (next == analysis->first_calls[thread] || calls[next - 1].end_ns <= sample.ns)
            return origin;
        waiter = next - 1;
        if (wait_end_ns(analysis, &calls[waiter]) <= sample.ns ||
            hops == analysis->trace->threads.count) {
            origin.stretch.to = TRACE_NONE;
            return origin;
        }
        if (finding)
            *ARRAY_PUSH(&finding->chain) = (struct chain_link){origin.rank, calls[waiter].wait_kind,
                                                               view_of(analysis, waiter).at};
    }
}

static bool is_same_origin(const struct origin *a, const struct origin *b)
{
    return !memcmp(a, b, sizeof *a);
}

static size_t votes_for(const struct origin *origins, size_t count, size_t candidate)
{
    size_t votes = 0;
    for (size_t i = 0; i < count; i++)
        votes += is_same_origin(&origins[i], &origins[candidate]);
    return votes;
}

/* The samples vote for a group of origins first, and then for one pair of paths in it. */
static void find_origin(const struct findings *findings, struct finding_sum *sum)
{
    const struct analysis *analysis = findings->analysis;
    struct origin origins[MAX_SAMPLES], groups[MAX_SAMPLES];
    size_t count = sum->samples.count, best = 0, group_votes = 0, votes = 0;
    for (size_t i = 0; i < count; i++) {
        origins[i] = follow(analysis, sum->samples.items[i], NULL);
        groups[i] = (struct origin){origins[i].rank, grouped_stretch(findings, origins[i].stretch)};
    }
    for (size_t i = 0; i < count; i++) {
        size_t for_group = votes_for(groups, count, i), for_paths = votes_for(origins, count, i);
        if ((ORDER(for_group, group_votes) ?: ORDER(for_paths, votes)) > 0) {
            best = i;
            group_votes = for_group;
            votes = for_paths;
        }
    }
    /* At a wait's very start the other ranks of its chain may not be waiting yet. */
    size_t middle = best;
    for (size_t i = best, seen = 0; seen <= votes / 2 && i < count; i++)
        if (is_same_origin(&origins[best], &origins[i])) {
            middle = i;
            seen++;
        }
    struct finding *finding = &sum->finding;
    struct origin origin = follow(analysis, sum->samples.items[middle], finding);
    finding->origin_rank = origin.rank;
    finding->origin = stretch_of(analysis, origin.stretch);
    finding->origin.paths_share = (double)votes / (double)group_votes;
    finding->origin_share = (double)group_votes / (double)count;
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
    for (size_t i = 0; i < findings->sums.map.count; i++) {
        struct finding_sum *sum = map_value(&findings->sums.map, i);
        struct finding *finding = &sum->finding;
        finding->longest = wait_of(analysis, sum->longest_call);
        finding->kind = finding->longest.kind;
        find_origin(findings, sum);
        ARRAY_FREE(&sum->samples);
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
    free(findings->groups);
}
