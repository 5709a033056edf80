/* The search starts at the place that the ranks visit most often, at even intervals and by one
 * path. It then moves outwards for as long as that proves to be a loop within a step. */
#include "steps/choice.h"

#include "steps/census.h"

enum {
    LEAST_VISITS = 4,
    RUN_PER_LEAST_LOOP = 100,
    VISIT_SLACK = 2,         /* between ranks, at the edges of a bracket */
    MOST_STAGES_OF_STEP = 4, /* as in Runge-Kutta's method */
    MOST_EXCHANGES_OF_STEP = 9,
    LEAST_COUNT_CHANGES = 3,
};

/* Of the best even_outside_ns, and of an outer place's. */
#define LEAST_EVENNESS 0.15
#define EVEN_WITHIN_STEP 0.7

#define NO_PLACE UINT32_MAX

/* How an inner place's visits fall between those to an outer one. */
struct nest {
    uint64_t visits;
    uint64_t before, until_last; /* inner visits before its first visit and its last */
    uint64_t last_count, most_count, count_changes; /* of its intervals */
    uint64_t short_count;                           /* of those in which nothing repeats */
    bool opens_loop; /* it comes before any of the inner loop's places */
    uint64_t loop_events_until_last;
    uint64_t within; /* a region */
};

struct search {
    struct census census;
    bool is_cut;        /* the trace begins or ends in mid-step */
    bool *is_candidate; /* by place */
    uint32_t inner;
    uint64_t inner_visits, loop_events; /* the latter at any place of the inner loop */
    struct nest *nests;
};

static const struct place_count *count_of(const struct search *search, uint32_t place)
{
    return &search->census.counts.items[place];
}

static bool repeats(const struct census *census, const struct place_count *count, bool is_cut)
{
    return !count->is_unfit && count->visits >= LEAST_VISITS &&
           count->path_changes <= count->visits / 4 &&
           (is_cut || count->most_visits - count->visits <= VISIT_SLACK) &&
           2 * count->rank_count >= census->rank_count &&
           count->span_ns >= census->run_ns / RUN_PER_LEAST_LOOP;
}

static bool is_cut_short(const struct trace *trace)
{
    ARRAY_EACH (thread, &trace->threads)
        if (thread->dropped_calls)
            return true;
    return trace->recovered;
}

/* Candidates repeat evenly during the program's chief loop, on all ranks if any place does. */
static void find_candidates(struct search *search)
{
    const struct census *census = &search->census;
    bool is_cut = search->is_cut, *is_candidate = search->is_candidate;
    bool some_is_on_all = false;
    ARRAY_EACH (count, &census->counts)
        some_is_on_all |= repeats(census, count, is_cut) && count->rank_count == census->rank_count;
    const struct place_count *chief = NULL;
    for (uint32_t i = 0; i < census->counts.count; i++) {
        const struct place_count *count = count_of(search, i);
        is_candidate[i] = repeats(census, count, is_cut) &&
                          (!some_is_on_all || count->rank_count == census->rank_count);
        if (is_candidate[i] && (!chief || count->even_ns > chief->even_ns))
            chief = count;
    }
    double best_ns = 0;
    for (uint32_t i = 0; chief && i < census->counts.count; i++) {
        is_candidate[i] &= count_of(search, i)->span_ns >= chief->span_ns / 2;
        if (is_candidate[i])
            RAISE(best_ns, count_of(search, i)->even_outside_ns);
    }
    for (uint32_t i = 0; i < census->counts.count; i++)
        is_candidate[i] &= count_of(search, i)->even_outside_ns >= LEAST_EVENNESS * best_ns;
}

/* A place that the set-up visits too has one visit more, but loses for its other path. */
static uint64_t score_of(const struct place_count *count)
{
    return count->visits - 2 * count->path_changes;
}

static bool comes_earlier(const struct search *search, uint32_t place, uint32_t other)
{
    const struct places *places = &search->census.places;
    return (ORDER(count_of(search, place)->first_event, count_of(search, other)->first_event)
                ?: ORDER(obscurity_of(places, place), obscurity_of(places, other))) < 0;
}

typedef bool place_test(const struct search *search, uint32_t place);

/* Of a loop's places the first wins, so that the numbers are the program's own. */
static uint32_t best_place(const struct search *search, place_test *qualifies)
{
    uint32_t best = NO_PLACE, count = search->census.counts.count;
    for (uint32_t i = 0; i < count; i++)
        if (search->is_candidate[i] && qualifies(search, i) &&
            (best == NO_PLACE || score_of(count_of(search, i)) > score_of(count_of(search, best))))
            best = i;
    for (uint32_t i = 0; i < count && best != NO_PLACE; i++)
        if (search->is_candidate[i] &&
            count_of(search, i)->visits == count_of(search, best)->visits &&
            comes_earlier(search, i, best))
            best = i;
    return best;
}

static bool holds_calls(const struct search *search, uint32_t place)
{
    return count_of(search, place)->holds_calls;
}

static bool is_any(const struct search *search, uint32_t place)
{
    (void)search, (void)place;
    return true;
}

static bool is_coarser(const struct search *search, uint32_t place)
{
    return 3 * count_of(search, place)->visits <= 2 * count_of(search, search->inner)->visits;
}

static void on_visit(void *context, const struct place_visit *visit)
{
    struct search *search = context;
    bool is_inner = false, is_in_loop = false;
    for (size_t i = 0; i < visit->count; i++) {
        uint32_t place = visit->places[i].number;
        struct nest *nest = &search->nests[place];
        uint64_t count = search->inner_visits - nest->until_last;
        is_inner |= place == search->inner;
        is_in_loop |= search->is_candidate[place] && !count_of(search, place)->path_changes &&
                      !is_coarser(search, place);
        nest->until_last = search->inner_visits;
        nest->loop_events_until_last = search->loop_events;
        if (!nest->visits++) {
            nest->before = count;
            nest->opens_loop = !search->loop_events;
            continue;
        }
        nest->count_changes += nest->visits > 2 && count != nest->last_count;
        nest->short_count += count < 2;
        nest->last_count = count;
        RAISE(nest->most_count, count);
    }
    search->inner_visits += is_inner;
    search->loop_events += is_inner || is_in_loop;
}

static void on_leave_region(void *context, uint32_t place)
{
    struct search *search = context;
    search->nests[place].within += search->inner_visits - search->nests[place].until_last;
}

static bool is_uneven_within(const struct search *search, uint32_t inner, uint32_t outer)
{
    return count_of(search, inner)->even_outside_ns <
           EVEN_WITHIN_STEP * count_of(search, outer)->even_outside_ns;
}

/* Twenty iterations in each step look just like output in every twentieth step. So a fixed count
 * is taken for a loop within the step only if it is small, or a region says so. A count that
 * varies is a solver's if the outer place begins or else ends each round, the first and last too.
 */
static bool encloses_inner(const struct search *search, uint32_t place)
{
    const struct nest *nest = &search->nests[place];
    uint64_t after = search->inner_visits - nest->until_last;
    if (!is_coarser(search, place) || 5 * nest->short_count > 2 * nest->visits ||
        nest->before + after > 2 * nest->most_count + search->inner_visits / 10)
        return false;
    if (nest->within > search->inner_visits / 2)
        return true;
    int edges = nest->opens_loop + (nest->loop_events_until_last == search->loop_events);
    if (nest->count_changes >= LEAST_COUNT_CHANGES && nest->count_changes > nest->visits / 8)
        return !count_of(search, place)->path_changes && (edges == 1 || (edges && search->is_cut));
    return nest->most_count <= (is_uneven_within(search, search->inner, place)
                                    ? MOST_EXCHANGES_OF_STEP
                                    : MOST_STAGES_OF_STEP);
}

static uint32_t enclosing_place(struct search *search, struct error *error)
{
    if (best_place(search, is_coarser) == NO_PLACE)
        return NO_PLACE;
    search->nests = allocate(search->census.counts.count, sizeof *search->nests);
    search->inner_visits = search->loop_events = 0;
    bool read = places_walk(&search->census.places, count_of(search, search->inner)->first_rank,
                            &(struct place_visitor){on_visit, on_leave_region, search}, error);
    uint32_t outer = read ? best_place(search, encloses_inner) : NO_PLACE;
    free(search->nests);
    return outer;
}

static struct repetition describe(const struct search *search, uint32_t place)
{
    return place == NO_PLACE
               ? (struct repetition){0}
               : repetition_of(&search->census.places, place, count_of(search, place)->visits);
}

static void search_outwards(struct search *search, struct run_steps *steps, struct error *error)
{
    find_candidates(search);
    /* A region without MPI calls may be some kernel, deep within the step. */
    search->inner = best_place(search, holds_calls);
    if (search->inner == NO_PLACE)
        search->inner = best_place(search, is_any);
    if (search->inner == NO_PLACE)
        return;
    uint32_t shorter = NO_PLACE;
    for (uint32_t outer; (outer = enclosing_place(search, error)) != NO_PLACE;) {
        shorter = search->inner;
        search->inner = outer;
    }
    struct repetition chosen = describe(search, search->inner);
    steps->where = chosen.where;
    steps->function = chosen.function;
    steps->shorter = describe(search, shorter);
    steps->longer = describe(search, best_place(search, is_coarser));
}

bool choose_step(struct trace *trace, struct run_steps *steps, struct error *error)
{
    struct search search = {.is_cut = is_cut_short(trace)};
    if (census_take(&search.census, trace, error)) {
        search.is_candidate = allocate(search.census.counts.count, sizeof *search.is_candidate);
        search_outwards(&search, steps, error);
    }
    free(search.is_candidate);
    census_free(&search.census);
    return !failed(error);
}
