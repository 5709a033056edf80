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
    int64_t longest_ns, stride_ns, next_sample_ns;
    ARRAY(struct sample) samples;
};

struct finding_rank {
    uint32_t finding, rank;
};

struct origin {
    uint32_t rank;
    struct stretch_key stretch;
};

struct findings findings_start(const struct analysis *analysis)
{
    return (struct findings){analysis, MEMO_OF(struct finding_sum), MEMO_OF(int64_t)};
}

struct stretch stretch_of(const struct analysis *analysis, struct stretch_key key)
{
    const struct call_site *sites = analysis->call_sites.items;
    bool in_call = key.to == TRACE_NONE;
    return (struct stretch){sites[key.from], sites[in_call ? key.from : key.to], in_call};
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
    struct finding_sum *sum =
        memo_at(&findings->sums, call->wait_kind, call_site_of(analysis, index),
                call_site_of(analysis, call->cause), 0, &is_new);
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

static void find_origin(const struct analysis *analysis, struct finding_sum *sum)
{
    struct origin origins[MAX_SAMPLES];
    size_t count = sum->samples.count, best = 0, best_votes = 0;
    for (size_t i = 0; i < count; i++)
        origins[i] = follow(analysis, sum->samples.items[i], NULL);
    for (size_t i = 0; i < count; i++) {
        size_t votes = 0, middle = i;
        for (size_t k = i; k < count; k++)
            votes += !memcmp(&origins[i], &origins[k], sizeof *origins);
        /* At a wait's very start the other ranks of its chain may not be waiting yet. */
        for (size_t k = i, seen = 0; seen <= votes / 2 && k < count; k++)
            if (!memcmp(&origins[i], &origins[k], sizeof *origins)) {
                middle = k;
                seen++;
            }
        if (votes > best_votes) {
            best = middle;
            best_votes = votes;
        }
    }
    struct finding *finding = &sum->finding;
    struct origin origin = follow(analysis, sum->samples.items[best], finding);
    finding->origin_rank = origin.rank;
    finding->origin = stretch_of(analysis, origin.stretch);
    finding->origin_share = (double)best_votes / (double)count;
}

static int by_time(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: ORDER(a->longest.call.begin_ns, b->longest.call.begin_ns);
}

void findings_finish(struct findings *findings, struct wait_report *report)
{
    const struct analysis *analysis = findings->analysis;
    for (size_t i = 0; i < findings->sums.map.count; i++) {
        struct finding_sum *sum = map_value(&findings->sums.map, i);
        struct finding *finding = &sum->finding;
        finding->longest = wait_of(analysis, sum->longest_call);
        finding->kind = finding->longest.kind;
        finding->at = finding->longest.call.at;
        finding->cause = finding->longest.cause.at;
        find_origin(analysis, sum);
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
}
