#include "steps/visits.h"

#include "base/hash.h"
#include "base/map.h"
#include "calls/functions.h"
#include "groups/groups.h"
#include "lists/sorted.h"
#include "trace/events.h"
#include "trace/outline.h"

struct site_match {
    bool is_known, is_direct; /* the place makes the call itself */
    enum place_relation relation;
    uint64_t route; /* a hash of the frames from the place inwards */
};

/* A step, as one thread knows it. Its end is that of the last call that belongs to the loop. */
struct thread_step {
    struct step step;
    bool is_closed; /* by a gap */
};

struct visit_counter {
    struct trace *trace;
    const struct steps *place;
    struct rank_steps *result;
    bool *heeded, *named; /* by region */
    struct site_match *sites;
    uint32_t init_site, direct_frame;
    enum visit_kind kind;
    uint64_t first_call; /* of the thread's present visit, or 0 */
    struct list steps;
    struct map first_steps; /* from a call site to how many steps had begun when it was new */
    bool is_in_step, has_left_loop, has_finalized;
    struct error *error;
};

bool *heeded_regions(const struct trace *trace)
{
    bool *heeded = allocate(trace->regions.count, sizeof *heeded);
    ARRAY_EACH (region, &trace->regions) {
        unsigned function = region_is_mpi(region) ? function_named(region->name) : function_count;
        heeded[region - trace->regions.items] = function < function_count && is_heeded(function);
    }
    return heeded;
}

uint32_t next_place(const struct trace *trace, uint32_t site, uint32_t init_site)
{
    uint32_t outer = path_link_of(&trace->links, site).caller;
    while (init_site != NO_CALLER && init_site > outer)
        init_site = path_link_of(&trace->links, init_site).caller;
    return init_site == outer ? NO_CALLER : outer;
}

static bool names_frame(const struct steps *place, const struct frame *frame)
{
    if (place->mark != STEPS_BY_ADDRESS)
        return steps_name_frame(place, frame);
    const char *offset = frame->line ? NULL : strrchr(frame->file, '+');
    SCOPED char *object =
        format_text("%.*s", offset ? (int)(offset - frame->file) : 0, frame->file);
    return offset && strtoull(offset + 1, NULL, 16) == place->address &&
           ends_in_parts(object, place->name, '/');
}

/* In a recursion the outermost frame counts. */
static const struct site_match *match_site(struct visit_counter *counter, uint32_t site)
{
    const struct trace *trace = counter->trace;
    struct site_match *match = &counter->sites[site];
    uint64_t route = 0;
    for (uint32_t at = site; !match->is_known && at != NO_CALLER;
         at = next_place(trace, at, counter->init_site)) {
        route = hash_mix(route, trace->groups->sites.items[at].same_frame);
        if (names_frame(counter->place, &trace->sites.items[at])) {
            match->is_direct |= at == site && !is_python_site(trace, site);
            match->relation = BELOW_PLACE;
            match->route = route;
        } else if (!match->relation && path_link_of(&trace->links, at).is_cut) {
            match->relation = MAYBE_BELOW;
        }
    }
    match->is_known = true;
    return match;
}

/* A function stands for the first call that it makes itself, and the count starts again there. */
static bool is_direct_visit(struct visit_counter *counter, uint32_t site)
{
    uint32_t frame = counter->trace->groups->sites.items[site].same_frame;
    if (counter->kind != VISITS_DIRECT) {
        counter->kind = VISITS_DIRECT;
        counter->direct_frame = frame;
        counter->steps.count = 0;
        counter->result->may_differ = false;
        map_free(&counter->first_steps);
    }
    return counter->place->mark != STEPS_BY_CALLER || frame == counter->direct_frame;
}

static bool is_visiting_call(struct visit_counter *counter, const struct span *span)
{
    const struct steps *place = counter->place;
    bool is_named = counter->named[span->region];
    struct site_match match =
        place->mark == STEPS_BY_CALL
            ? (struct site_match){.relation = is_named ? BELOW_PLACE : ELSEWHERE}
            : *match_site(counter, span->site);
    if (place->counts_entries)
        return counter->heeded[span->region] && enters_place(&counter->first_call, match.relation);
    if (place->mark == STEPS_BY_CALL)
        return is_named;
    if (match.is_direct)
        return is_direct_visit(counter, span->site);
    if (counter->kind == VISITS_DIRECT)
        return false;
    bool was_below = counter->first_call;
    bool begins =
        begins_visit(&counter->first_call, match.relation, hash_mix(match.route, span->region));
    counter->kind = begins ? VISITS_BELOW : counter->kind;
    counter->result->may_differ |= was_below && match.relation == BELOW_PLACE &&
                                   (begins || !is_python_site(counter->trace, span->site));
    return begins;
}

/* Of a region and a function with one name, the first to be visited counts. */
static bool is_visit(struct visit_counter *counter, const struct span *span)
{
    if (!counter->place)
        return span->step;
    if (region_is_mpi(&counter->trace->regions.items[span->region]))
        return counter->kind != VISITS_TO_REGION && is_visiting_call(counter, span);
    if (counter->named[span->region] && counter->kind == NO_VISIT_YET)
        counter->kind = VISITS_TO_REGION;
    return counter->named[span->region] && counter->kind == VISITS_TO_REGION;
}

static void on_enter(void *context, const struct span *span)
{
    struct visit_counter *counter = context;
    unsigned traits = counter->trace->regions.items[span->region].traits;
    counter->has_finalized |= !!(traits & TRAIT_FINALIZES);
    if (traits & TRAIT_INITIALIZES) {
        counter->init_site = span->site;
        counter->result->is_from_start = true;
    }
    if (!is_visit(counter, span))
        return;
    if (span->calls > 1 && counter->place && !counter->place->counts_entries)
        fail(counter->error,
             "%s cannot mark steps, since a run of polls is one event in the archive",
             counter->place->where);
    *(struct thread_step *)list_push(&counter->steps) = (struct thread_step){
        .step = {counter->place ? 0 : span->step, span->begin_ns, span->begin_ns, true}};
    counter->is_in_step = true;
    counter->has_left_loop = false;
}

/* The tracer ends a bracket of marked steps where the next step begins. */
static void close_step(struct visit_counter *counter, struct thread_step *last, int64_t end_ns)
{
    if (!counter->place && !counter->has_finalized) {
        last->step.end_ns = end_ns;
        last->step.is_partial = false;
    }
}

/* No visit ends the last step. It lasts while its calls are such as earlier steps made. */
static bool on_leave(void *context, const struct span *span)
{
    struct visit_counter *counter = context;
    if (span->region == TRACE_NONE) {
        counter->result->is_from_start = false;
        counter->first_call = 0;
    }
    if (!counter->is_in_step)
        return !failed(counter->error);
    struct thread_step *last = list_change(&counter->steps, counter->steps.count - 1);
    if (span->region == TRACE_NONE) {
        close_step(counter, last, span->begin_ns);
        last->is_closed = true;
        counter->is_in_step = false;
        return true;
    }
    bool is_new;
    size_t *first = map_at(&counter->first_steps, (uint32_t[]){span->region, span->site}, &is_new);
    *first = is_new ? counter->steps.count : *first;
    bool is_familiar = *first < counter->steps.count || span->begin_ns == last->step.begin_ns;
    counter->has_left_loop |= !is_familiar && counter->heeded[span->region];
    if (is_familiar && (!counter->has_left_loop || span->begin_ns == last->step.begin_ns))
        last->step.end_ns = span->end_ns;
    return !failed(counter->error);
}

static bool read_thread(struct visit_counter *counter, uint32_t index)
{
    struct trace *trace = counter->trace;
    counter->first_call = 0;
    counter->is_in_step = false;
    if (!read_outline(
            trace, index,
            &(struct event_visitor){.enter = on_enter, .leave = on_leave, .context = counter},
            counter->error))
        return false;
    if (counter->is_in_step && !trace->recovered)
        close_step(counter, list_change(&counter->steps, counter->steps.count - 1),
                   trace->threads.items[index].end_ns);
    return true;
}

/* A rank counts the visits of all its threads, and several of them may mark one step. */
static void join_threads(struct visit_counter *counter, step_list *list)
{
    struct sorted_list in_order = SORTED_LIST_OF(struct thread_step, 3);
    LIST_EACH (struct thread_step, known, &counter->steps)
        *(struct thread_step *)sorted_push(&in_order) = *known;
    bool was_closed = false;
    SORTED_EACH (struct thread_step, known, &in_order, NULL) {
        struct step *last = list->count ? list_change(list, list->count - 1) : NULL;
        struct step step = known->step;
        step.number = step.number ?: list->count + 1;
        if (last && last->number == step.number) {
            RAISE(last->end_ns, step.end_ns);
            continue;
        }
        if (last && !was_closed && last->number + 1 == step.number) {
            last->end_ns = step.begin_ns;
            RAISE(last->end_ns, last->begin_ns);
            last->is_partial = false;
        }
        *(struct step *)list_push(list) = step;
        was_closed = known->is_closed;
    }
    sorted_free(&in_order);
}

static bool *named_regions(const struct trace *trace, const struct steps *place)
{
    bool *named = allocate(trace->regions.count, sizeof *named);
    for (size_t i = 0; place && i < trace->regions.count; i++) {
        const struct trace_region *region = &trace->regions.items[i];
        named[i] = place->mark == STEPS_BY_CALL
                       ? region_is_mpi(region) && function_named(region->name) == place->function
                       : region->kind == CLASS_NOT_MPI && steps_name_region(place, region->name);
    }
    return named;
}

bool count_visits(struct trace *trace, const struct steps *place, uint32_t rank,
                  struct rank_steps *steps, struct error *error)
{
    *steps = (struct rank_steps){.list = LIST_OF(struct step)};
    struct visit_counter counter = {.trace = trace,
                                    .place = place,
                                    .result = steps,
                                    .heeded = heeded_regions(trace),
                                    .named = named_regions(trace, place),
                                    .sites = allocate(trace->sites.count, sizeof *counter.sites),
                                    .init_site = NO_CALLER,
                                    .steps = LIST_OF(struct thread_step),
                                    .first_steps = MAP_OF(uint32_t[2], size_t),
                                    .error = error};
    const struct trace_rank *threads = &trace->ranks.items[rank];
    bool read = true;
    for (uint32_t i = 0; read && i < threads->thread_count; i++)
        read = read_thread(&counter, threads->first_thread + i);
    join_threads(&counter, &steps->list);
    free(counter.heeded);
    free(counter.named);
    free(counter.sites);
    list_free(&counter.steps);
    map_free(&counter.first_steps);
    return read;
}
