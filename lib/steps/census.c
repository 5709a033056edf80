#include "steps/census.h"

#include "groups/groups.h"
#include "trace/outline.h"

#include <math.h>

enum { SAMPLED_RANKS = 8 };

struct place_tally {
    struct place_count count;
    int64_t first_ns, last_ns, last_outside_ns;
    double log_ns, log_outside_ns; /* summed over the intervals */
    struct call_site path;         /* of the last visit */
    uint64_t calls_before;         /* it */
    bool is_above_calls;           /* a frame that was not a call's own site */
};

struct rank_census {
    struct census *census;
    ARRAY(struct place_tally) tallies;
    uint64_t events;
    int64_t first_ns, last_ns;
};

static void add_visit(struct rank_census *rank, struct visited_place place,
                      const struct place_visit *visit)
{
    const struct places *places = &rank->census->places;
    const struct span *span = visit->span;
    const struct grouped_site *site = &places->trace->groups->sites.items[span->site];
    struct place_key key = place_numbered(places, place.number);
    struct place_tally *tally = &rank->tallies.items[place.number];
    struct place_count *count = &tally->count;
    if (!count->visits++) {
        tally->first_ns = span->begin_ns;
        count->first_event = rank->events;
    } else {
        tally->log_ns += log(1 + fdim((double)span->begin_ns, (double)tally->last_ns));
        tally->log_outside_ns +=
            log(1 + fdim((double)visit->outside_ns, (double)tally->last_outside_ns));
        count->is_unfit |= span->begin_ns < tally->last_ns;
        count->path_changes += memcmp(&tally->path, &place.path, sizeof place.path) != 0;
    }
    tally->last_ns = span->begin_ns;
    tally->last_outside_ns = visit->outside_ns;
    tally->path = place.path;
    tally->calls_before = places->call_count;
    tally->is_above_calls |= key.form == PLACE_FRAME && key.index != site->same_frame;
    count->holds_calls |= visit->is_heeded;
    /* Polls are merged, and local calls may be throttled. */
    count->is_unfit |= key.form != PLACE_REGION && !visit->is_heeded;
}

static void on_visit(void *context, const struct place_visit *visit)
{
    struct rank_census *rank = context;
    rank->events++;
    if (visit->is_heeded)
        LOWER(rank->first_ns, visit->span->end_ns);
    RAISE(rank->last_ns, visit->span->begin_ns);
    while (rank->tallies.count < rank->census->places.numbers.count)
        (void)ARRAY_PUSH(&rank->tallies);
    for (size_t i = 0; i < visit->count; i++)
        add_visit(rank, visit->places[i], visit);
}

static void on_leave_region(void *context, uint32_t place)
{
    struct rank_census *rank = context;
    struct place_tally *tally = &rank->tallies.items[place];
    tally->count.holds_calls |= rank->census->places.call_count > tally->calls_before;
}

static void add_tally(struct place_count *sum, const struct place_tally *tally, uint32_t rank)
{
    const struct place_count *count = &tally->count;
    double intervals = fmax((double)count->visits - 1, 1);
    if (!sum->rank_count++)
        *sum = (struct place_count){1, rank, .visits = count->visits};
    LOWER(sum->visits, count->visits);
    RAISE(sum->most_visits, count->visits);
    RAISE(sum->path_changes, count->path_changes);
    RAISE(sum->first_event, count->first_event);
    RAISE(sum->span_ns, tally->last_ns - tally->first_ns);
    sum->even_ns += intervals * exp(tally->log_ns / intervals);
    sum->even_outside_ns += intervals * exp(tally->log_outside_ns / intervals);
    sum->holds_calls |= count->holds_calls;
    /* What TRACE_STEPS makes of different calls below a frame depends on what was inlined. */
    sum->is_unfit |= count->is_unfit || (tally->is_above_calls && count->path_changes);
}

static bool add_rank(struct census *census, uint32_t number, struct error *error)
{
    struct rank_census rank = {census, .first_ns = INT64_MAX, .last_ns = INT64_MIN};
    bool read = places_walk(&census->places, number,
                            &(struct place_visitor){on_visit, on_leave_region, &rank}, error);
    while (census->counts.count < rank.tallies.count)
        (void)ARRAY_PUSH(&census->counts);
    ARRAY_EACH (tally, &rank.tallies)
        if (tally->count.visits)
            add_tally(&census->counts.items[tally - rank.tallies.items], tally, number);
    census->rank_count++;
    if (rank.first_ns < rank.last_ns)
        RAISE(census->run_ns, rank.last_ns - rank.first_ns);
    ARRAY_FREE(&rank.tallies);
    return read;
}

static size_t sample_ranks(const struct trace *trace, uint32_t ranks[SAMPLED_RANKS])
{
    ARRAY(uint32_t) traced = {0};
    ARRAY_EACH (thread, &trace->threads)
        if (thread->event_count &&
            (!traced.count || traced.items[traced.count - 1] != thread->rank))
            *ARRAY_PUSH(&traced) = thread->rank;
    size_t count = traced.count < SAMPLED_RANKS ? traced.count : SAMPLED_RANKS;
    for (size_t i = 0; i < count; i++)
        ranks[i] = traced.items[i ? i * (traced.count - 1) / (count - 1) : 0];
    ARRAY_FREE(&traced);
    return count;
}

void census_prepare(struct trace *trace)
{
    uint32_t ranks[SAMPLED_RANKS];
    gather_outlines(trace, ranks, sample_ranks(trace, ranks));
}

bool census_take(struct census *census, struct trace *trace, struct error *error)
{
    *census = (struct census){.places = places_start(trace)};
    uint32_t ranks[SAMPLED_RANKS];
    bool read = true;
    for (size_t i = 0, count = sample_ranks(trace, ranks); read && i < count; i++)
        read = add_rank(census, ranks[i], error);
    return read;
}

void census_free(struct census *census)
{
    places_free(&census->places);
    ARRAY_FREE(&census->counts);
}
