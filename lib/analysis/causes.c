/* Sums the sweep's charges, names each suspect's functions, and ranks the result. */
#include "analysis/blame.h"
#include "analysis/findings.h"

#define DEVIATIONS_WITH_PRECEDENT 1.5

/* What one suspect cost in waits of one kind, at one call site, for one group of them. */
struct cost_key {
    uint32_t suspect, kind, at, cause;
};

struct cost_sum {
    int64_t ns, longest_ns;
    call_id longest_call;
    rank_list ranks;
};

struct judged_suspect {
    struct division division;
    uint32_t *rows; /* for each of its parts */
    int64_t ns;     /* charged to it so far */
};

struct ledger {
    const struct analysis *analysis;
    struct findings *findings;
    struct comparisons *comparisons;
    struct memo costs;
    struct map suspects;
    struct judged_suspect *judged; /* by suspect */
    cause_visitor *visit;
    void *context;
};

static void add_costs(void *context, const struct blamed_wait *wait, const charge_list *charges)
{
    struct ledger *ledger = context;
    uint32_t cause = ledger->findings->groups[wait->cause_site];
    ARRAY_EACH (charge, charges) {
        if (!charge->ns)
            continue;
        bool is_new;
        struct cost_sum *sum = memo_at(&ledger->costs, charge->suspect, wait->wait.kind,
                                       wait->call_site, cause, &is_new);
        sum->ns += charge->ns;
        rank_list_append(&sum->ranks, wait->wait.call.rank);
        if (charge->ns > sum->longest_ns) {
            sum->longest_ns = charge->ns;
            sum->longest_call = wait->call;
        }
    }
}

static const struct suspect *suspect_at(const struct ledger *ledger, size_t number)
{
    return map_key(&ledger->suspects, number);
}

static uint32_t rank_of_suspect(const struct ledger *ledger, size_t number)
{
    return ledger->analysis->trace->threads.items[suspect_at(ledger, number)->thread].rank;
}

static const struct evidence *evidence_at(const struct ledger *ledger, size_t number)
{
    return &((const struct suspect_file *)map_value(&ledger->suspects, number))->evidence;
}

struct evidence_pool {
    struct evidence evidence;
    struct division division;
};

static struct evidence_pool *pool_for(struct map *pools, struct suspect suspect)
{
    bool is_new;
    suspect.thread = 0;
    struct evidence_pool *pool = map_at(pools, &suspect, &is_new);
    if (is_new)
        pool->evidence = NO_EVIDENCE;
    return pool;
}

/* The pool's samples are counted for the first suspect that takes its verdict. */
static void take_verdict(struct division *own, struct division *pooled)
{
    own->list.count = 0;
    own->weight = pooled->weight;
    ARRAY_EACH (part, &pooled->list) {
        *ARRAY_PUSH(&own->list) = *part;
        part->samples = 0;
    }
}

static bool names_function(const struct division *division)
{
    return division->list.items[0].site;
}

/* Once a function is known to have made a thread late, it takes less to show that it did so by
 * about as much in another stretch, such as that of the first step. */
static void judge_by_precedent(struct ledger *ledger)
{
    const struct analysis *analysis = ledger->analysis;
    struct map precedents = MAP_OF(uint32_t[2], uint32_t);
    for (size_t i = 0; i < ledger->suspects.count; i++) {
        const struct suspect *suspect = suspect_at(ledger, i);
        uint32_t site = ledger->judged[i].division.list.items[0].site;
        for (int step = -1; site && step <= 1; step++)
            *(uint32_t *)map_at(&precedents,
                                (uint32_t[2]){suspect->thread, suspect->size_class + step}, NULL) =
                analysis->functions[site];
    }
    for (size_t i = 0; i < ledger->suspects.count; i++) {
        const struct suspect *suspect = suspect_at(ledger, i);
        struct division *own = &ledger->judged[i].division;
        const uint32_t *function =
            map_find(&precedents, (uint32_t[2]){suspect->thread, suspect->size_class});
        if (!function || names_function(own))
            continue;
        ARRAY_FREE(&own->list);
        *own = weigh_evidence(analysis, evidence_at(ledger, i),
                              (struct standard_of_proof){DEVIATIONS_WITH_PRECEDENT, *function});
    }
    map_free(&precedents);
}

/* Threads whose own samples are too few to name a function are judged together. */
static void judge_together(struct ledger *ledger)
{
    struct map pools = MAP_OF(struct suspect, struct evidence_pool);
    for (size_t i = 0; i < ledger->suspects.count; i++)
        if (!names_function(&ledger->judged[i].division))
            evidence_merge(&pool_for(&pools, *suspect_at(ledger, i))->evidence,
                           evidence_at(ledger, i));
    for (size_t i = 0; i < ledger->suspects.count; i++) {
        struct division *own = &ledger->judged[i].division;
        if (names_function(own))
            continue;
        struct evidence_pool *pool = pool_for(&pools, *suspect_at(ledger, i));
        if (!pool->division.list.count)
            pool->division = weigh_evidence(ledger->analysis, &pool->evidence, BEYOND_NOISE);
        take_verdict(own, &pool->division);
    }
    for (size_t i = 0; i < pools.count; i++) {
        struct evidence_pool *pool = map_value(&pools, i);
        map_free(&pool->evidence.sites);
        ARRAY_FREE(&pool->division.list);
    }
    map_free(&pools);
}

/* Divides one charge after another among a suspect's parts. Each is the growth of the part's sum,
 * so the sums do not depend on how the charges were cut up. */
struct instalment {
    struct dealer before, after;
};

static struct instalment next_instalment(struct judged_suspect *judged, int64_t ns)
{
    int64_t weight = judged->division.weight;
    judged->ns += ns;
    return (struct instalment){{judged->ns - ns, weight}, {judged->ns, weight}};
}

static int64_t part_of_instalment(struct instalment *instalment, const struct function_weight *part)
{
    return deal(&instalment->after, part->weight) - deal(&instalment->before, part->weight);
}

/* Leaves in each suspect the indices of its rows; TRACE_NONE if unexplained. */
static void rank_suspects(struct ledger *ledger, struct causes *causes)
{
    struct activity_rows rows = rows_start(ledger->analysis);
    for (size_t i = 0; i < ledger->costs.map.count; i++)
        ledger->judged[((struct cost_key *)map_key(&ledger->costs.map, i))->suspect].ns +=
            ((struct cost_sum *)map_value(&ledger->costs.map, i))->ns;
    for (size_t i = 0; i < ledger->suspects.count; i++) {
        struct judged_suspect *judged = &ledger->judged[i];
        struct place place = suspect_at(ledger, i)->place;
        struct dealer dealer = {judged->ns, judged->division.weight};
        if (place.kind == ACTIVITY_UNKNOWN) {
            causes->unexplained_ns += dealer.ns;
            dealer.ns = 0;
        }
        judged->rows = allocate(judged->division.list.count, sizeof *judged->rows);
        judged->ns = 0;
        ARRAY_EACH (part, &judged->division.list)
            judged->rows[part - judged->division.list.items] =
                rows_add(&rows, rank_of_suspect(ledger, i), place, part->site,
                         deal(&dealer, part->weight), part->samples);
    }
    uint32_t *indices;
    causes->list = rows_finish(&rows, &indices);
    for (size_t i = 0; i < ledger->suspects.count; i++)
        for (size_t k = 0; k < ledger->judged[i].division.list.count; k++)
            ledger->judged[i].rows[k] = indices[ledger->judged[i].rows[k]];
    free(indices);
}

struct effect_sum {
    size_t index; /* among its cause's */
    int64_t chief_ns;
};

static void add_effect(const struct ledger *ledger, struct map *sums, struct cause *cause,
                       uint32_t row, size_t cost, int64_t ns)
{
    const struct cost_key *key = map_key(&ledger->costs.map, cost);
    struct cost_sum *waits = map_value(&ledger->costs.map, cost);
    bool is_new;
    struct effect_sum *sum =
        map_at(sums, (uint32_t[3]){row, key->kind, ledger->findings->groups[key->at]}, &is_new);
    if (is_new) {
        sum->index = cause->effects.count;
        ARRAY_PUSH(&cause->effects)->kind = key->kind;
    }
    struct effect *effect = &cause->effects.items[sum->index];
    effect->ns += ns;
    if (ns > sum->chief_ns) {
        sum->chief_ns = ns;
        effect->at = ledger->analysis->call_sites.items[key->at];
    }
    rank_list_tidy(&waits->ranks);
    ARRAY_EACH (range, &waits->ranks)
        rank_list_add(&effect->ranks, range->first, range->last);
}

static int effects_by_time(const void *left, const void *right)
{
    const struct effect *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: ORDER(a->at.site, b->at.site) ?: ORDER(a->kind, b->kind);
}

static void add_effects_and_origins(struct ledger *ledger, struct causes *causes)
{
    struct map sums = MAP_OF(uint32_t[3], struct effect_sum);
    for (size_t i = 0; i < ledger->costs.map.count; i++) {
        const struct cost_key *key = map_key(&ledger->costs.map, i);
        uint32_t suspect = key->suspect;
        const struct cost_sum *waits = map_value(&ledger->costs.map, i);
        struct judged_suspect *judged = &ledger->judged[suspect];
        struct instalment instalment = next_instalment(judged, waits->ns);
        ARRAY_EACH (part, &judged->division.list) {
            uint32_t row = judged->rows[part - judged->division.list.items];
            struct origin origin = {
                rank_of_suspect(ledger, suspect), row,
                activity_of(ledger->analysis, suspect_at(ledger, suspect)->place, part->site),
                waits->longest_call, part_of_instalment(&instalment, part)};
            findings_add_origin(ledger->findings, key->kind, key->at, key->cause, &origin);
            if (origin.ns && row != TRACE_NONE)
                add_effect(ledger, &sums, &causes->list.items[row], row, i, origin.ns);
        }
    }
    map_free(&sums);
    ARRAY_EACH (cause, &causes->list)
        ARRAY_SORT(&cause->effects, effects_by_time);
}

static void visit_charges(void *context, const struct blamed_wait *wait, const charge_list *charges)
{
    struct ledger *ledger = context;
    ARRAY_EACH (charge, charges) {
        struct judged_suspect *judged = &ledger->judged[charge->suspect];
        struct instalment instalment = next_instalment(judged, charge->ns);
        ARRAY_EACH (part, &judged->division.list) {
            int64_t ns = part_of_instalment(&instalment, part);
            if (ns)
                ledger->visit(ledger->context, &wait->wait,
                              judged->rows[part - judged->division.list.items],
                              rank_of_suspect(ledger, charge->suspect), ns);
        }
    }
}

/* The functions are known only after a sweep, and a second one is cheaper than keeping its charges.
 */
static void visit_waits(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->suspects.count; i++)
        ledger->judged[i].ns = 0;
    struct map same_suspects = blame_waits(ledger->comparisons, visit_charges, ledger);
    suspects_free(&same_suspects);
}

void find_causes(struct findings *findings, struct comparisons *comparisons, struct causes *causes,
                 cause_visitor *visit, void *context)
{
    struct ledger ledger = {findings->analysis,       findings,       comparisons,
                            MEMO_OF(struct cost_sum), .visit = visit, .context = context};
    ledger.suspects = blame_waits(comparisons, add_costs, &ledger);
    ledger.judged = allocate(ledger.suspects.count, sizeof *ledger.judged);
    for (size_t i = 0; i < ledger.suspects.count; i++)
        ledger.judged[i].division =
            weigh_evidence(ledger.analysis, evidence_at(&ledger, i), BEYOND_NOISE);
    causes->estimated_ns = comparisons->estimated_ns;
    judge_together(&ledger);
    judge_by_precedent(&ledger);
    rank_suspects(&ledger, causes);
    add_effects_and_origins(&ledger, causes);
    if (visit)
        visit_waits(&ledger);
    for (size_t i = 0; i < ledger.suspects.count; i++) {
        ARRAY_FREE(&ledger.judged[i].division.list);
        free(ledger.judged[i].rows);
    }
    for (size_t i = 0; i < ledger.costs.map.count; i++)
        ARRAY_FREE(&((struct cost_sum *)map_value(&ledger.costs.map, i))->ranks);
    free(ledger.judged);
    memo_free(&ledger.costs);
    suspects_free(&ledger.suspects);
}
