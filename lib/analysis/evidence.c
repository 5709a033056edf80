#include "analysis/evidence.h"

#include "base/names.h"
#include "groups/groups.h"

/* What the named functions leave over stays with the place if it exceeds this many deviations. */
enum { NOTABLE_REMAINDER = 2 };
enum { WHOLE_WEIGHT = 1 << 30 };

/* In a library, the function that was called says more than a helper that was inlined into it. */
static uint32_t named_site(const struct trace *trace, uint32_t site)
{
    const struct call_groups *groups = trace->groups;
    if (!groups)
        return site;
    while (groups->by != GROUP_BY_SITE && groups->sites.items[site].caller == NO_CALLER &&
           groups->sites.items[site].outer != NO_CALLER)
        site = groups->sites.items[site].outer;
    return leading_site(groups, site);
}

void find_functions(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    const struct call_groups *groups = trace->groups;
    struct names texts = {0}, functions = {0};
    analysis->functions = allocate(trace->sites.count, sizeof *analysis->functions);
    for (uint32_t site = 0; trace->sample_period_ns && site < trace->sites.count; site++) {
        uint32_t named = named_site(trace, site);
        const struct frame *frame = &trace->sites.items[named];
        uint32_t outer =
            groups && groups->by == GROUP_BY_PATH ? groups->sites.items[named].outer : NO_CALLER;
        uint32_t key[] = {
            names_add_text(&texts, frame->function),
            names_add(&texts, frame->file, frame->line ? strlen(frame->file) : object_size(frame)),
            outer == NO_CALLER ? NO_CALLER : groups->sites.items[outer].same_path};
        uint32_t function = names_add(&functions, key, sizeof key);
        analysis->functions[site] = *frame->function || *frame->file ? function + 1 : 0;
    }
    names_free(&functions);
    names_free(&texts);
}

void evidence_add_samples(struct evidence *evidence, enum compared_side side,
                          const struct activities *activities, const struct place_time *time)
{
    for (uint32_t next = time ? time->last_sample : 0; next;) {
        const struct place_sample *sample = &activities->samples.items[next - 1];
        uint32_t site = named_site(activities->analysis->trace, sample->site);
        ((uint64_t *)map_at(&evidence->sites, &site, NULL))[side] += sample->count;
        evidence->samples[side] += sample->count;
        next = sample->previous;
    }
}

void evidence_merge(struct evidence *sum, const struct evidence *part)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        sum->ns[side] += part->ns[side];
        sum->samples[side] += part->samples[side];
        for (size_t i = 0; i < part->sites.count; i++)
            ((uint64_t *)map_at(&sum->sites, map_key(&part->sites, i), NULL))[side] +=
                ((const uint64_t *)map_value(&part->sites, i))[side];
    }
}

struct estimate {
    double ns, variance;
};

/* How much more the slow side spent where these samples fell. A side without any samples may have
 * spent all of its time there. */
static struct estimate difference_of(const struct evidence *evidence, const uint64_t *samples)
{
    struct estimate difference = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        double all = (double)evidence->samples[side], ns = evidence->ns[side];
        double share = all ? (double)samples[side] / all : 1;
        /* Laplace's rule, so that 2 of 2 samples do not pass for certainty. */
        double likely = ((double)samples[side] + 1) / (all + 2);
        difference.ns += side == SIDE_SLOW ? share * ns : -share * ns;
        difference.variance += all ? ns * ns * likely * (1 - likely) / all : 0;
    }
    return difference;
}

struct function_samples {
    uint64_t samples[SIDE_COUNT];
    uint32_t chief_site;
    double chief_ns;
};

static struct map sum_by_function(const struct analysis *analysis, const struct evidence *evidence)
{
    struct map functions = MAP_OF(uint32_t, struct function_samples);
    for (size_t i = 0; i < evidence->sites.count; i++) {
        uint32_t site = *(uint32_t *)map_key(&evidence->sites, i);
        const uint64_t *samples = map_value(&evidence->sites, i);
        if (!analysis->functions[site])
            continue;
        struct function_samples *function = map_at(&functions, &analysis->functions[site], NULL);
        for (int side = 0; side < SIDE_COUNT; side++)
            function->samples[side] += samples[side];
        double ns = difference_of(evidence, samples).ns;
        if (samples[SIDE_SLOW] && (!function->chief_site || ns > function->chief_ns)) {
            function->chief_site = site;
            function->chief_ns = ns;
        }
    }
    return functions;
}

static void add_weight(struct division *division, uint32_t site, double share, uint64_t samples)
{
    int64_t weight = llround(share * WHOLE_WEIGHT) ?: 1;
    *ARRAY_PUSH(&division->list) = (struct function_weight){site, weight, samples};
    division->weight += weight;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct function_weight *a = left, *b = right;
    return ORDER(b->weight, a->weight) ?: ORDER(a->site, b->site);
}

struct division weigh_evidence(const struct analysis *analysis, const struct evidence *evidence,
                               struct standard_of_proof standard)
{
    struct division division = {0};
    struct map functions = sum_by_function(analysis, evidence);
    double whole_ns = evidence->ns[SIDE_SLOW];
    struct estimate rest = {.ns = whole_ns - evidence->ns[SIDE_USUAL]};
    for (size_t i = 0; i < functions.count; i++) {
        const struct function_samples *function = map_value(&functions, i);
        struct estimate more = difference_of(evidence, function->samples);
        more.variance *= standard.deviations > 0;
        if (!function->chief_site || more.ns <= standard.deviations * sqrt(more.variance) ||
            (standard.function && standard.function != analysis->functions[function->chief_site]))
            continue;
        add_weight(&division, function->chief_site, more.ns / whole_ns,
                   function->samples[SIDE_SLOW]);
        rest.ns -= more.ns;
        rest.variance += more.variance;
    }
    ARRAY_SORT(&division.list, heaviest_first);
    if (!division.list.count)
        add_weight(&division, 0, 1, 0);
    else if (rest.ns > NOTABLE_REMAINDER * sqrt(rest.variance) + 1)
        add_weight(&division, 0, rest.ns / whole_ns, 0);
    map_free(&functions);
    return division;
}
