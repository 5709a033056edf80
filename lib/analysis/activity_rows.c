#include "analysis/activity_rows.h"

#include "analysis/evidence.h"
#include "groups/groups.h"

struct activity_key {
    uint32_t kind, region, function;
    struct call_site from, to;
};

struct row_sum {
    struct cause cause;
    int64_t chief_ns;
    uint32_t number;
};

/* One of the exact places and lines of a row. The longest names the row. */
struct row_variant {
    uint32_t row, site;
    struct place place;
};

struct stretch stretch_of(const struct analysis *analysis, struct stretch_key key)
{
    const struct call_site *sites = analysis->call_sites.items;
    bool in_call = key.to == TRACE_NONE;
    return (struct stretch){sites[key.from], sites[in_call ? key.from : key.to], in_call, 1};
}

struct activity activity_of(const struct analysis *analysis, struct place place, uint32_t site)
{
    struct activity what = {site ? ACTIVITY_FUNCTION : place.kind, place.region, site,
                            stretch_of(analysis, place.stretch)};
    if (what.kind == ACTIVITY_MPI)
        what.site = what.stretch.from.site;
    if (what.kind == ACTIVITY_DESCHEDULED)
        what.region = TRACE_NONE;
    return what;
}

struct call_site grouped_call(const struct analysis *analysis, uint32_t call_site)
{
    struct call_site at = analysis->call_sites.items[call_site];
    return (struct call_site){at.region, group_of(analysis->trace->groups, at.site)};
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

struct activity_rows rows_start(const struct analysis *analysis)
{
    bool *holds_calls = allocate(analysis->trace->regions.count, sizeof *holds_calls);
    ARRAY_EACH (site, &analysis->scoped_sites)
        if (site->scope != OUTERMOST_SCOPE && !(site->traits & TRAIT_TRIVIAL))
            holds_calls[analysis->scopes.items[site->scope].region] = true;
    return (struct activity_rows){analysis, MAP_OF(struct activity_key, struct row_sum),
                                  MAP_OF(struct row_variant, int64_t), MAP_OF(uint32_t[2], int64_t),
                                  holds_calls};
}

static struct activity_key key_of(const struct activity_rows *rows, struct place place,
                                  uint32_t site)
{
    const struct analysis *analysis = rows->analysis;
    if (site)
        return (struct activity_key){ACTIVITY_FUNCTION, place.region,
                                     .function = analysis->functions[site]};
    if (place.kind == ACTIVITY_DESCHEDULED)
        return (struct activity_key){.kind = place.kind};
    if (place.stretch.to != TRACE_NONE && place.region != TRACE_NONE &&
        !rows->holds_calls[place.region])
        return (struct activity_key){place.kind, .region = place.region};
    uint32_t to = place.stretch.to == TRACE_NONE ? place.stretch.from : place.stretch.to;
    return (struct activity_key){place.kind, place.region, 0,
                                 grouped_call(analysis, place.stretch.from),
                                 grouped_call(analysis, to)};
}

uint32_t rows_add(struct activity_rows *rows, uint32_t rank, struct place place, uint32_t site,
                  int64_t ns, uint64_t samples)
{
    struct activity_key key = key_of(rows, place, site);
    struct row_sum *sum = map_at(&rows->rows, &key, NULL);
    sum->number = map_number(&rows->rows, sum);
    sum->cause.cost.ns += ns;
    sum->cause.cost.samples += samples;
    *(int64_t *)map_at(&rows->ranks, (uint32_t[2]){sum->number, rank}, NULL) += ns;
    int64_t *variant_ns =
        map_at(&rows->variants, &(struct row_variant){sum->number, site, place}, NULL);
    *variant_ns += ns;
    if (*variant_ns > sum->chief_ns) {
        sum->chief_ns = *variant_ns;
        sum->cause.cost.what = activity_of(rows->analysis, place, site);
    }
    return sum->number;
}

static void add_divided(struct activity_rows *rows, uint32_t rank, struct place place, int64_t ns,
                        struct evidence *evidence, struct standard_of_proof standard)
{
    struct division division = weigh_evidence(rows->analysis, evidence, standard);
    struct dealer dealer = {ns, division.weight};
    ARRAY_EACH (part, &division.list)
        rows_add(rows, rank, place, part->site, deal(&dealer, part->weight), part->samples);
    ARRAY_FREE(&division.list);
    map_free(&evidence->sites);
}

void rows_add_activities(struct activity_rows *rows, uint32_t rank,
                         const struct activities *activities)
{
    const struct map *places = &activities->places.map;
    for (size_t i = 0; i < places->count; i++) {
        const struct place_time *time = map_value(places, i);
        struct evidence evidence = NO_EVIDENCE;
        evidence.ns[SIDE_SLOW] = (double)time->ns;
        evidence_add_samples(&evidence, SIDE_SLOW, activities, time);
        add_divided(rows, rank, *(struct place *)map_key(places, i), time->ns, &evidence,
                    AS_SAMPLED);
    }
}

static int by_cost(const void *left, const void *right)
{
    const struct row_sum *a = left, *b = right;
    return ORDER(b->cause.cost.ns, a->cause.cost.ns) ?: ORDER(a->number, b->number);
}

cause_list rows_finish(struct activity_rows *rows, uint32_t **indices)
{
    for (size_t i = 0; i < rows->ranks.count; i++) {
        const uint32_t *key = map_key(&rows->ranks, i);
        struct row_sum *sum = map_value(&rows->rows, key[0]);
        int64_t ns = *(int64_t *)map_value(&rows->ranks, i);
        if (ns)
            *ARRAY_PUSH(&sum->cause.ranks.list) = (struct rank_time){key[1], ns};
    }
    ARRAY(struct row_sum) sums = {0};
    for (size_t i = 0; i < rows->rows.count; i++)
        *ARRAY_PUSH(&sums) = *(struct row_sum *)map_value(&rows->rows, i);
    ARRAY_SORT(&sums, by_cost);
    if (indices)
        *indices = allocate(sums.count, sizeof **indices);
    cause_list list = {0};
    ARRAY_EACH (sum, &sums) {
        struct activity_time *cost = &sum->cause.cost;
        if (indices)
            (*indices)[sum->number] = cost->ns ? list.count : TRACE_NONE;
        if (!cost->ns)
            continue;
        cost->what.stretch.paths_share = (double)sum->chief_ns / (double)cost->ns;
        sort_rank_times(&sum->cause.ranks);
        *ARRAY_PUSH(&list) = sum->cause;
    }
    ARRAY_FREE(&sums);
    map_free(&rows->rows);
    map_free(&rows->variants);
    map_free(&rows->ranks);
    free(rows->holds_calls);
    return list;
}

void cause_list_free(cause_list *list)
{
    ARRAY_EACH (cause, list) {
        ARRAY_EACH (effect, &cause->effects)
            ARRAY_FREE(&effect->ranks);
        ARRAY_FREE(&cause->effects);
        ARRAY_FREE(&cause->ranks.list);
        ARRAY_FREE(&cause->peers);
    }
    ARRAY_FREE(list);
}

static activity_times finish_as_times(struct activity_rows *rows)
{
    cause_list list = rows_finish(rows, NULL);
    activity_times times = {0};
    ARRAY_EACH (row, &list)
        *ARRAY_PUSH(&times) = row->cost;
    cause_list_free(&list);
    return times;
}

activity_times activities_list(const struct activities *activities)
{
    struct activity_rows rows = rows_start(activities->analysis);
    rows_add_activities(&rows, 0, activities);
    return finish_as_times(&rows);
}

activity_times activities_excess(const struct activities *slow, const struct activities *usual,
                                 uint32_t repetitions)
{
    struct activity_rows rows = rows_start(slow->analysis);
    RAISE(repetitions, 1);
    excess_list list = find_excess(slow, usual, repetitions);
    ARRAY_EACH (excess, &list) {
        struct evidence evidence = NO_EVIDENCE;
        evidence.ns[SIDE_SLOW] = (double)excess->slow->ns;
        evidence.ns[SIDE_USUAL] = excess->usual ? (double)excess->usual->ns / repetitions : 0;
        evidence_add_samples(&evidence, SIDE_SLOW, slow, excess->slow);
        evidence_add_samples(&evidence, SIDE_USUAL, usual, excess->usual);
        add_divided(&rows, 0, excess->place, excess->ns, &evidence, BEYOND_NOISE);
    }
    ARRAY_FREE(&list);
    return finish_as_times(&rows);
}
