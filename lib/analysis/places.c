#include "analysis/places.h"

struct activities *activities_new(const struct analysis *analysis)
{
    struct activities *activities = allocate(1, sizeof *activities);
    *activities = (struct activities){analysis, .places = MEMO_OF(struct place_time),
                                      .sample_numbers = MAP_OF(uint32_t[2], uint32_t)};
    return activities;
}

void activities_clear(struct activities *activities)
{
    memo_free(&activities->places);
    ARRAY_FREE(&activities->samples);
    map_free(&activities->sample_numbers);
    activities->calls = 0;
}

void activities_free(struct activities *activities)
{
    if (activities)
        activities_clear(activities);
    free(activities);
}

static void add_samples(struct activities *activities, struct place place, uint32_t site,
                        uint64_t count)
{
    struct place_time *time = time_at(activities, place);
    uint32_t key[] = {map_number(&activities->places.map, time), site};
    uint32_t *number = map_at(&activities->sample_numbers, key, NULL);
    if (!*number) {
        *ARRAY_PUSH(&activities->samples) = (struct place_sample){site, time->last_sample, 0};
        *number = time->last_sample = activities->samples.count;
    }
    activities->samples.items[*number - 1].count += count;
}

void activities_file(const struct activities *activities, struct sorted_list *pieces, int64_t file,
                     int64_t part)
{
    const struct map *places = &activities->places.map;
    for (size_t i = 0; i < places->count + activities->samples.count; i++) {
        struct activity_piece *piece = sorted_push(pieces);
        *piece = (struct activity_piece){file, part, .index = (int64_t)i};
        if (i < places->count) {
            piece->place = *(struct place *)map_key(places, i);
            piece->ns = ((struct place_time *)map_value(places, i))->ns;
        } else {
            const uint32_t *key = map_key(&activities->sample_numbers, i - places->count);
            piece->place = *(struct place *)map_key(places, key[0]);
            piece->site = key[1];
            piece->samples = activities->samples.items[i - places->count].count;
        }
    }
}

void activities_fetch(struct activities *activities, struct gathering *pieces, int64_t file,
                      int64_t part)
{
    activities_clear(activities);
    for (const struct activity_piece *piece;
         (piece = gathering_first(pieces)) && piece->file == file && piece->part == part;
         gathering_advance(pieces))
        if (piece->samples)
            add_samples(activities, piece->place, piece->site, piece->samples);
        else
            time_at(activities, piece->place)->ns += piece->ns;
}

struct thread_walk {
    struct activities *activities;
    const struct moment_list *moments;
    size_t passed;          /* of the moments */
    struct moment state;    /* after those */
    int64_t next_moment_ns; /* INT64_MAX after the last */
    int64_t now_ns, end_ns;
    bool heeds_preemption; /* even while waiting */
};

static void pass_moments(struct thread_walk *walk, size_t count)
{
    walk->passed = count;
    walk->state = state_after(walk->moments, count);
    walk->next_moment_ns =
        count < walk->moments->count ? moment_at(walk->moments, count).ns : INT64_MAX;
}

/* Returns the place that got the time. */
static inline struct place spend_until(struct thread_walk *walk, int64_t until_ns,
                                       enum activity_kind kind, struct stretch_key stretch)
{
    enum moment_state state = walk->state.state;
    if (state == MOMENT_PREEMPTED && (kind != ACTIVITY_WAITING || walk->heeds_preemption))
        kind = ACTIVITY_DESCHEDULED;
    if (state == MOMENT_ASLEEP && kind == ACTIVITY_CODE)
        kind = ACTIVITY_ASLEEP;
    struct place place = {kind, walk->state.region, stretch};
    if (until_ns > walk->now_ns)
        time_at(walk->activities, place)->ns += until_ns - walk->now_ns;
    walk->now_ns = until_ns;
    return place;
}

static void walk_moments(struct thread_walk *walk, int64_t until_ns, enum activity_kind kind,
                         struct stretch_key stretch)
{
    while (walk->passed < walk->moments->count && walk->next_moment_ns <= until_ns) {
        struct place place = spend_until(walk, walk->next_moment_ns, kind, stretch);
        pass_moments(walk, walk->passed + 1);
        if (walk->state.state == MOMENT_SAMPLED && place.kind == ACTIVITY_CODE)
            add_samples(walk->activities, place, walk->state.site, 1);
    }
}

static inline void walk_until(struct thread_walk *walk, int64_t until_ns, enum activity_kind kind,
                              struct stretch_key stretch)
{
    LOWER(until_ns, walk->end_ns);
    if (until_ns <= walk->now_ns)
        return;
    if (walk->next_moment_ns <= until_ns)
        walk_moments(walk, until_ns, kind, stretch);
    spend_until(walk, until_ns, kind, stretch);
}

static void walk_call(struct thread_walk *walk, const struct traced_call *call, uint32_t call_site)
{
    struct stretch_key inside = {call_site, TRACE_NONE};
    if (call->scoped_site == GAP_SCOPED_SITE && walk->activities->skips_gaps) {
        RAISE(walk->now_ns, call->end_ns);
        pass_moments(walk, moments_until(walk->moments, walk->now_ns));
    }
    bool is_known = call->scoped_site != GAP_SCOPED_SITE && !call->partner_unknown;
    int64_t waited_ns = wait_end_ns(call);
    /* Two threads can each wait for the other to get the CPU back. */
    if (call->prolonged_ns) {
        walk_until(walk, waited_ns - call->prolonged_ns, ACTIVITY_WAITING, inside);
        walk->heeds_preemption = true;
    }
    walk_until(walk, waited_ns, ACTIVITY_WAITING, inside);
    walk->heeds_preemption = false;
    walk_until(walk, call->end_ns, is_known ? ACTIVITY_MPI : ACTIVITY_UNKNOWN, inside);
    walk->activities->calls++;
}

void activities_add(struct activities *activities, uint32_t thread, int64_t from_ns, int64_t to_ns)
{
    const struct analysis *analysis = activities->analysis;
    const struct trace_thread *recorded = &analysis->trace->threads.items[thread];
    const struct moment_list *moments = &analysis->threads[thread].moments;
    struct thread_walk walk = {activities, moments, .now_ns = from_ns, .end_ns = to_ns};
    pass_moments(&walk, moments_until(moments, from_ns));
    walk_until(&walk, recorded->begin_ns, ACTIVITY_UNKNOWN, UNKNOWN_PLACE.stretch);
    call_id id = call_after(analysis, thread, from_ns), end = end_call(analysis, thread);
    uint32_t last_site = EDGE_SITE;
    if (id > first_call(thread)) {
        last_site = call_site_of(analysis, id - 1);
        walk_call(&walk, call_at(analysis, id - 1), last_site);
    }
    for (; id < end && walk.now_ns < to_ns; id++) {
        const struct traced_call *call = call_at(analysis, id);
        uint32_t site = scoped_site_of(analysis, call)->call_site;
        walk_until(&walk, call->begin_ns, ACTIVITY_CODE, (struct stretch_key){last_site, site});
        walk_call(&walk, call, site);
        last_site = site;
    }
    walk_until(&walk, recorded->end_ns, ACTIVITY_CODE, (struct stretch_key){last_site, EDGE_SITE});
    walk_until(&walk, to_ns, ACTIVITY_UNKNOWN, UNKNOWN_PLACE.stretch);
}

void activities_add_selected(struct activities *activities, uint32_t index)
{
    const struct trace_thread *thread = &activities->analysis->trace->threads.items[index];
    struct selection run = selected_run(activities->analysis, thread->rank);
    RAISE(run.from_ns, thread->begin_ns);
    LOWER(run.to_ns, thread->end_ns);
    activities_add(activities, index, run.from_ns, run.to_ns);
}

/* Places that make up for each other: the code of one region, or all places of another kind. So
 * equal work is no excess, even if two ranks do it between different calls. */
struct category {
    struct dealer excess;
    const struct place_time *stand_in; /* the longest place that only `usual` has */
};

static struct category *category_of(struct map *categories, const struct place *place)
{
    uint32_t key[] = {place->kind, place->kind == ACTIVITY_CODE ? place->region : TRACE_NONE};
    return map_at(categories, key, NULL);
}

excess_list find_excess(const struct activities *slow, const struct activities *usual,
                        uint32_t repetitions)
{
    const struct map *slow_places = &slow->places.map, *usual_places = &usual->places.map;
    struct map categories = MAP_OF(uint32_t[2], struct category);
    for (size_t i = 0; i < usual_places->count; i++) {
        const struct place *place = map_key(usual_places, i);
        const struct place_time *time = map_value(usual_places, i);
        struct category *category = category_of(&categories, place);
        category->excess.ns -= time->ns / repetitions;
        if (!map_find(slow_places, place) &&
            (!category->stand_in || time->ns > category->stand_in->ns))
            category->stand_in = time;
    }
    excess_list list = {0};
    for (size_t i = 0; i < slow_places->count; i++) {
        const struct place *place = map_key(slow_places, i);
        const struct place_time *time = map_value(slow_places, i),
                                *same = map_find(usual_places, place);
        struct category *category = category_of(&categories, place);
        int64_t more_ns = time->ns - (same ? same->ns / repetitions : 0);
        category->excess.ns += time->ns;
        if (more_ns <= 0)
            continue;
        category->excess.weight += more_ns;
        *ARRAY_PUSH(&list) =
            (struct place_excess){*place, more_ns, time, same ?: category->stand_in};
    }
    size_t kept = 0;
    ARRAY_EACH (excess, &list) {
        excess->ns = deal(&category_of(&categories, &excess->place)->excess, excess->ns);
        if (excess->ns > 0)
            list.items[kept++] = *excess;
    }
    list.count = kept;
    map_free(&categories);
    return list;
}
