#include "analysis/findings.h"

/* One rank's waits of one kind, at one call site, for one call site of one thread. */
struct like_waits {
    call_id first;
    int64_t ns, count, longest_ns;
    call_id longest_call;
    uint32_t call_site, cause_site;
    struct wait longest;
};

struct finding_sum {
    struct finding finding;
    uint32_t number;
    call_id longest_call;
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
    return (struct findings){analysis,
                             groups,
                             MEMO_OF(struct finding_sum),
                             MEMO_OF(int64_t),
                             MEMO_OF(int64_t),
                             MEMO_OF(struct origin_sum),
                             MEMO_OF(struct like_waits),
                             SORTED_LIST_OF(struct like_waits, 1)};
}

struct stretch_key grouped_stretch(const struct findings *findings, struct stretch_key key)
{
    return (struct stretch_key){findings->groups[key.from],
                                key.to == TRACE_NONE ? TRACE_NONE : findings->groups[key.to]};
}

void findings_add(struct findings *findings, call_id id, int64_t ns)
{
    const struct traced_call *call = call_at(findings->analysis, id);
    uint32_t at = scoped_site_of(findings->analysis, call)->call_site;
    bool is_new;
    struct like_waits *like = memo_at(&findings->of_rank, call->wait_kind, at, call->cause_site,
                                      thread_of(call->cause), &is_new);
    if (is_new)
        *like = (struct like_waits){id, .call_site = at, .cause_site = call->cause_site};
    like->ns += ns;
    like->count++;
    if (ns > like->longest_ns) {
        like->longest_ns = ns;
        like->longest_call = id;
        like->longest = wait_of(findings->analysis, id);
    }
}

void findings_end_rank(struct findings *findings)
{
    for (size_t i = 0; i < findings->of_rank.map.count; i++)
        memcpy(sorted_push(&findings->listed), map_value(&findings->of_rank.map, i),
               sizeof(struct like_waits));
    memo_free(&findings->of_rank);
}

static struct finding_sum *sum_for(struct findings *findings, enum wait_kind kind,
                                   uint32_t call_site, uint32_t cause_site)
{
    bool is_new;
    struct finding_sum *sum = memo_at(&findings->sums, kind, findings->groups[call_site],
                                      findings->groups[cause_site], 0, &is_new);
    if (is_new)
        sum->number = findings->sums.map.count - 1;
    return sum;
}

/* Ranks come in order. */
static void add_like_waits(struct findings *findings, const struct like_waits *like)
{
    const struct wait *wait = &like->longest;
    struct finding_sum *sum = sum_for(findings, wait->kind, like->call_site, like->cause_site);
    struct finding *finding = &sum->finding;
    bool is_new = !finding->count;
    finding->kind = wait->kind;
    finding->ns += like->ns;
    finding->count += like->count;
    if ((ORDER(like->longest_ns, sum->longest_ns) ?: ORDER(sum->longest_call, like->longest_call)) >
        0) {
        sum->longest_ns = like->longest_ns;
        sum->longest_call = like->longest_call;
        finding->longest = *wait;
    }
    if (is_new || finding->ranks.list.items[finding->ranks.list.count - 1].rank != wait->call.rank)
        ARRAY_PUSH(&finding->ranks.list)->rank = wait->call.rank;
    finding->ranks.list.items[finding->ranks.list.count - 1].ns += like->ns;
    *(int64_t *)memo_at(&findings->cause_ranks, sum->number, wait->cause.rank, 0, 0, &is_new) +=
        like->ns;
    *(int64_t *)memo_at(&findings->paths, sum->number, like->call_site, like->cause_site, 0,
                        &is_new) += like->ns;
}

void findings_gather(struct findings *findings)
{
    GATHERED_EACH (struct like_waits, like, &findings->listed, NULL)
        add_like_waits(findings, like);
    sorted_free(&findings->listed);
}

void findings_add_origin(struct findings *findings, enum wait_kind kind, uint32_t call_site,
                         uint32_t cause_site, const struct origin *origin)
{
    bool is_new;
    struct origin_sum *sum =
        memo_at(&findings->origins, sum_for(findings, kind, call_site, cause_site)->number,
                origin->rank, origin->cause, 0, &is_new);
    sum->ns += origin->ns;
    if (is_new || origin->ns > sum->chief.ns)
        sum->chief = *origin;
}

static void choose_origins(struct findings *findings, struct comparisons *comparisons)
{
    struct list waits = index_waits(comparisons);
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
        follow_chain(findings->analysis, &waits, chiefs[i].chief.call, finding);
    }
    free(chiefs);
    list_free(&waits);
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

void findings_finish(struct findings *findings, struct comparisons *comparisons,
                     struct wait_report *report)
{
    share_out_paths(findings);
    choose_origins(findings, comparisons);
    for (size_t i = 0; i < findings->sums.map.count; i++)
        *ARRAY_PUSH(&report->findings) =
            ((struct finding_sum *)map_value(&findings->sums.map, i))->finding;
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
