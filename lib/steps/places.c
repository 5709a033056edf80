#include "steps/places.h"

#include "groups/groups.h"
#include "steps/visits.h"
#include "trace/events.h"
#include "trace/outline.h"

typedef ARRAY(struct visited_place) visited_places;

struct place_walk {
    struct places *places;
    const struct place_visitor *visitor;
    uint32_t init_site, open_calls;
    int64_t mpi_ns;
    visited_places visited;
};

struct places places_start(struct trace *trace)
{
    return (struct places){trace, heeded_regions(trace), MAP_OF(struct place_key, uint64_t),
                           MAP_OF(struct call_site, visited_places), 0};
}

void places_free(struct places *places)
{
    for (size_t i = 0; i < places->of_call_site.count; i++)
        ARRAY_FREE((visited_places *)map_value(&places->of_call_site, i));
    map_free(&places->of_call_site);
    map_free(&places->numbers);
    free(places->heeded);
}

static uint32_t number_of(struct places *places, enum place_form form, uint32_t index)
{
    struct map *numbers = &places->numbers;
    return map_number(numbers, map_at(numbers, &(struct place_key){form, index}, NULL));
}

/* A recursion has a frame on its path several times. */
static void add_once(visited_places *list, uint32_t number, struct call_site path)
{
    ARRAY_EACH (known, list)
        if (known->number == number)
            return;
    *ARRAY_PUSH(list) = (struct visited_place){number, path};
}

static const visited_places *places_of_call(struct place_walk *walk, const struct span *call)
{
    struct places *places = walk->places;
    const struct trace *trace = places->trace;
    bool is_new;
    visited_places *list =
        map_at(&places->of_call_site, &(struct call_site){call->region, call->site}, &is_new);
    if (!is_new)
        return list;
    const struct grouped_site *sites = trace->groups->sites.items;
    struct call_site path = {call->region, sites[call->site].same_path};
    add_once(list, number_of(places, PLACE_CALL, call->region), path);
    add_once(list, number_of(places, PLACE_ENTERED_CALL, call->region), path);
    for (uint32_t at = call->site; at != NO_CALLER; at = next_place(trace, at, walk->init_site)) {
        const struct frame *frame = &trace->sites.items[at];
        uint32_t same = sites[at].same_frame;
        if (!*frame->file || !(frame->line || strstr(frame->file, "+0x")))
            continue;
        /* The run tells the calls of one Python line apart by addresses that the archive lacks. */
        if (!is_python_site(trace, call->site))
            add_once(list, number_of(places, PLACE_FRAME, same), path);
        add_once(list, number_of(places, PLACE_ENTERED_FRAME, same),
                 (struct call_site){TRACE_NONE, sites[at].same_path});
    }
    return list;
}

static void visit_with_call(struct place_walk *walk, const struct span *call)
{
    struct places *places = walk->places;
    bool is_heeded = places->heeded[call->region];
    places->call_count += is_heeded;
    const visited_places *list = places_of_call(walk, call);
    ARRAY_EACH (place, list) {
        bool is_entered = place_numbered(places, place->number).form >= PLACE_ENTERED_FRAME;
        uint64_t *last_call = map_value(&places->numbers, place->number);
        if (!is_entered || (is_heeded && *last_call + 1 != places->call_count))
            *ARRAY_PUSH(&walk->visited) = *place;
        if (is_heeded)
            *last_call = places->call_count;
    }
}

static void on_enter(void *context, const struct span *span)
{
    struct place_walk *walk = context;
    struct places *places = walk->places;
    const struct trace_region *region = &places->trace->regions.items[span->region];
    if (region->traits & TRAIT_INITIALIZES)
        walk->init_site = span->site;
    walk->visited.count = 0;
    walk->open_calls += region_is_mpi(region);
    if (region_is_mpi(region))
        visit_with_call(walk, span);
    else if (region->kind == CLASS_NOT_MPI)
        *ARRAY_PUSH(&walk->visited) = (struct visited_place){
            number_of(places, PLACE_REGION, span->region),
            {span->region, places->trace->groups->sites.items[span->site].same_path}};
    walk->visitor->visit(walk->visitor->context,
                         &(struct place_visit){span, places->heeded[span->region],
                                               span->begin_ns - walk->mpi_ns, walk->visited.items,
                                               walk->visited.count});
}

static bool on_leave(void *context, const struct span *span)
{
    struct place_walk *walk = context;
    if (span->region == TRACE_NONE)
        return true;
    const struct trace_region *region = &walk->places->trace->regions.items[span->region];
    if (region_is_mpi(region) && !--walk->open_calls)
        walk->mpi_ns += walk->mpi_ns < INT64_MAX / 4 ? span->end_ns - span->begin_ns : 0;
    if (region->kind == CLASS_NOT_MPI)
        walk->visitor->leave_region(walk->visitor->context,
                                    number_of(walk->places, PLACE_REGION, span->region));
    return true;
}

bool places_walk(struct places *places, uint32_t rank, const struct place_visitor *visitor,
                 struct error *error)
{
    struct place_walk walk = {places, visitor, .init_site = NO_CALLER};
    struct event_visitor events = {.enter = on_enter, .leave = on_leave, .context = &walk};
    const struct trace_rank *threads = &places->trace->ranks.items[rank];
    bool read = true;
    for (uint32_t i = 0; read && i < threads->thread_count; i++) {
        /* A thread's first call follows no other. */
        places->call_count++;
        read = read_outline(places->trace, threads->first_thread + i, &events, error);
    }
    ARRAY_FREE(&walk.visited);
    return read;
}

static bool is_frame(struct place_key key)
{
    return key.form == PLACE_FRAME || key.form == PLACE_ENTERED_FRAME;
}

unsigned obscurity_of(const struct places *places, uint32_t number)
{
    struct place_key key = place_numbered(places, number);
    bool is_library = is_frame(key) && path_link_of(&places->trace->links, key.index).is_library;
    return key.form + (is_library ? PLACE_ENTERED_FRAME : 0);
}

struct repetition repetition_of(const struct places *places, uint32_t number, uint64_t visits)
{
    struct place_key key = place_numbered(places, number);
    const struct trace *trace = places->trace;
    const char *prefix = key.form == PLACE_REGION          ? REGION_PREFIX
                         : key.form >= PLACE_ENTERED_FRAME ? ENTRY_PREFIX
                                                           : "";
    if (!is_frame(key))
        return (struct repetition){
            format_text("%s%s", prefix, trace->regions.items[key.index].name), "", visits};
    const struct frame *frame = &trace->sites.items[key.index];
    const char *file = basename(frame->file);
    return (struct repetition){
        frame->last_line ? format_text("%s%s:%u-%u", prefix, file, frame->line, frame->last_line)
        : frame->line    ? format_text("%s%s:%u", prefix, file, frame->line)
                         : format_text("%s%s", prefix, file),
        frame->function, visits};
}
