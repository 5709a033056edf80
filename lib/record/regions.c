#include "record/regions.h"

#include "base/hash.h"
#include "base/names.h"
#include "record/gate.h"
#include "record/paths.h"
#include "record/selection.h"
#include "record/sites.h"
#include "record/stacks.h"
#include "record/thread.h"

#include <errno.h>

/* A slot's function field holds the depth. Deeper regions are only profiled. */
enum { MAX_TRACED_DEPTH = MAX_FUNCTIONS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct names names; /* a region's number is its index plus 1 */
static uint32_t defined_count;
static uint32_t step_region; /* whose visits are the steps, or 0 */

static void define_new_names(void)
{
    for (; recorder.journal && defined_count < names.list.count; defined_count++) {
        const char *name = names_text(&names, defined_count);
        journal_define(recorder.journal, define_region(defined_count + 1, name));
        if (steps_name_region(&recorder.settings.steps, name))
            __atomic_store_n(&step_region, defined_count + 1, __ATOMIC_RELAXED);
    }
}

void regions_catch_up(void)
{
    pthread_mutex_lock(&lock);
    define_new_names();
    pthread_mutex_unlock(&lock);
}

static struct known_region look_up(const char *name, size_t size)
{
    static const char unnamed[] = "(unnamed)";
    int saved_errno = errno;
    bool may_add = !recorder_admit_giving_up();
    pthread_mutex_lock(&lock);
    if (!size) {
        name = unnamed;
        size = strlen(unnamed);
    }
    uint32_t index = names_find(&names, name, size);
    if (index == NAMES_NONE && may_add && names.list.count < MAX_REGIONS - 2) {
        index = names_add(&names, name, size);
    } else if (index == NAMES_NONE) {
        if (names.list.count == MAX_REGIONS - 2)
            recorder_note(NOTE(NOTE_TOO_MANY_REGIONS, MAX_REGIONS - 2));
        index = names_add_text(&names, "(further names)");
    }
    define_new_names();
    struct known_region found = {names.list.items[index], index + 1};
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return found;
}

uint32_t region_named(const char *name, size_t size)
{
    struct thread_details *details = self.details;
    if (!details || !size)
        return look_up(name, size).number;
    struct known_region *known =
        &details->known_regions[hash_bytes(0, name, size) % COUNT_OF(details->known_regions)];
    if (known->name.size != size || memcmp(known->name.bytes, name, size) != 0)
        *known = look_up(name, size);
    return known->number;
}

uint32_t region_count(void)
{
    pthread_mutex_lock(&lock);
    uint32_t count = names.list.count;
    pthread_mutex_unlock(&lock);
    return count;
}

static uint64_t region_site(struct open_region *region)
{
    if (!region->site)
        region->site = site_of(region->return_address);
    return region->site;
}

/* While the caller is on the stack. TRACEBACK_LEVEL moves each site that has a path, and must leave
 * those of regions alone. */
static void take_path(struct open_region *region, enum scope scope)
{
    if (scope && !region->site && paths_are_recorded() && !recorder.settings.traceback_level &&
        stacks_prepare())
        region->site = site_on_path(NOT_AN_MPI_FUNCTION, region->return_address);
}

static uint64_t throttle_key(struct open_region *region)
{
    return hash_mix(site_frame_key(region_site(region)), region->name);
}

static void put_edge(enum slot_kind kind, struct open_region *region, size_t depth, uint64_t ticks)
{
    if (region->throttled || depth >= MAX_TRACED_DEPTH)
        return;
    struct slot slot =
        event_slot(kind, SCOPE_TRACE, depth, region_site(region), region->name, ticks, 0);
    thread_put(&slot, 1);
    struct thread_details *details = self.details;
    if (self.frame && kind != SLOT_MARKER &&
        (!slot_kind(&details->callback_edge) || depth < event_function(&details->callback_edge))) {
        details->callback_edge = slot;
        self.ready_word = 0;
    }
}

/* `whole_ticks` is how long the visit lasted, or 0 if it was not recorded from end to end. */
static void put_tally(unsigned row_kind, struct open_region *region, enum scope scope,
                      uint64_t ticks, uint64_t whole_ticks)
{
    struct slot tally = event_slot(SLOT_TALLY, scope, 0, region_site(region), 0, 0, 0);
    tally.a = tally_details(row_kind, region->name, PROFILE_NO_SIZE, region->throttled);
    tally.b = 1;
    thread_put((struct slot[]){tally, plain_slot(SLOT_FIGURES, scope, 0, 0, ticks),
                               extremes_slot(scope, (struct extremes){whole_ticks, whole_ticks})},
               row_kind == ROW_REGION && (!ticks || ticks != whole_ticks) ? 3 : 2);
}

static enum scope current_scope(void)
{
    if (gate_read() & GATE_SELECTIVE)
        selection_check_time();
    return thread_join_bracket() & GATE_SCOPE;
}

void regions_enter_again(size_t first_depth, uint64_t ticks)
{
    for (size_t depth = first_depth; depth < self.details->regions.count; depth++)
        put_edge(SLOT_REGION_ENTER, &self.details->regions.items[depth], depth, ticks);
}

void regions_repeat_for_step(uint64_t ticks)
{
    for (size_t depth = 0; depth < self.details->regions.count && depth < MAX_TRACED_DEPTH;
         depth++) {
        struct open_region *region = &self.details->regions.items[depth];
        struct slot slot = event_slot(SLOT_REGION_ENTER, SCOPE_NONE, depth, region_site(region),
                                      region->name, ticks, 0);
        if (!region->throttled)
            thread_put(&slot, 1);
    }
}

/* Events nest, so an edge inside a call cannot take effect beyond it. It is repeated afterwards. */
void regions_settle_callback(bool traced)
{
    struct slot edge = self.details->callback_edge;
    self.details->callback_edge = (struct slot){0};
    if (!traced)
        return;
    uint64_t ticks = clock_ticks();
    struct slot leave = event_slot(SLOT_REGION_LEAVE, SCOPE_TRACE, event_function(&edge),
                                   event_site(&edge), event_region(&edge), ticks, 0);
    thread_put(&leave, 1);
    regions_enter_again(event_function(&edge), ticks);
}

void region_begin(uint32_t name, uint64_t site, uintptr_t return_address)
{
    int saved_errno = errno;
    struct thread_details *details = thread_details();
    if (name == __atomic_load_n(&step_region, __ATOMIC_RELAXED) && (gate_read() & GATE_SELECTIVE))
        selection_count_region();
    enum scope scope = current_scope();
    bool traced = scope == SCOPE_TRACE;
    struct open_region region = {.name = name, .site = site, .return_address = return_address};
    take_path(&region, scope);
    region.throttled = traced && is_throttled(throttle_key(&region));
    region.begin_ticks = clock_ticks();
    region.at_begin = gate_state_from_copy(&details->gate, region.begin_ticks);
    if (traced)
        put_edge(SLOT_REGION_ENTER, &region, details->regions.count, region.begin_ticks);
    *ARRAY_PUSH(&details->regions) = region;
    self.region = name;
    errno = saved_errno;
}

/* One more than the depth of the innermost open region of that name, or 0. */
static size_t depth_of(uint32_t name)
{
    size_t depth = self.details ? self.details->regions.count : 0;
    while (depth && self.details->regions.items[depth - 1].name != name)
        depth--;
    return depth;
}

static void end_innermost(bool in_finalize)
{
    struct thread_details *details = self.details;
    bool traced = current_scope() == SCOPE_TRACE;
    uint64_t ticks = clock_ticks();
    size_t depth = --details->regions.count;
    struct open_region *region = &details->regions.items[depth];
    self.region = depth ? region[-1].name : 0;
    if (gate_read() & GATE_OFF)
        return;
    if (traced) {
        put_edge(SLOT_REGION_LEAVE, region, depth, ticks);
        count_towards_throttle(throttle_key(region), ticks - region->begin_ticks);
    }
    /* A region's time is the recorded time inside it, and a recursive one's counts once. */
    struct gate_state now = gate_state_from_copy(&details->gate, ticks);
    RAISE(now.recorded_ticks, region->at_begin.recorded_ticks);
    RAISE(now.provisional_ticks, region->at_begin.provisional_ticks);
    uint64_t recorded = now.recorded_ticks - region->at_begin.recorded_ticks;
    uint64_t provisional = now.provisional_ticks - region->at_begin.provisional_ticks;
    bool outermost = !depth_of(region->name);
    uint64_t lasted = ticks - region->begin_ticks;
    uint64_t whole = !in_finalize && recorded + provisional == lasted ? lasted : 0;
    if (recorded || now.scope == SCOPE_TRACE || now.scope == SCOPE_PROFILE)
        put_tally(ROW_REGION, region, SCOPE_PROFILE, outermost ? recorded : 0, whole);
    else if (provisional || now.scope == SCOPE_PROVISIONAL)
        put_tally(ROW_REGION, region, SCOPE_PROVISIONAL, outermost ? provisional : 0, whole);
    if (in_finalize && outermost && now.scope != SCOPE_NONE)
        put_tally(ROW_OPEN_AT_END, region,
                  now.scope == SCOPE_PROVISIONAL ? SCOPE_PROVISIONAL : SCOPE_PROFILE, 0, 0);
}

static void report_unbalanced(uint32_t name, bool is_open)
{
    static bool reported;
    pthread_mutex_lock(&lock);
    if (!reported && is_open)
        recorder_note(NOTE(NOTE_REGION_ENDED_EARLY, names_text(&names, name - 1),
                           names_text(&names, self.region - 1)));
    else if (!reported)
        recorder_note(NOTE(NOTE_REGION_NOT_OPEN, names_text(&names, name - 1)));
    reported = true;
    pthread_mutex_unlock(&lock);
}

void region_end(uint32_t name)
{
    int saved_errno = errno;
    size_t depth = depth_of(name);
    if (self.region != name)
        report_unbalanced(name, depth > 0);
    while (depth && self.details->regions.count >= depth)
        end_innermost(false);
    errno = saved_errno;
}

void regions_end_all(bool in_finalize)
{
    while (self.details && self.details->regions.count)
        end_innermost(in_finalize);
}

void region_mark(uint32_t name, uint64_t site, uintptr_t return_address)
{
    int saved_errno = errno;
    enum scope scope = current_scope();
    struct open_region marker = {.name = name, .site = site, .return_address = return_address};
    take_path(&marker, scope);
    if (scope == SCOPE_TRACE) {
        marker.throttled = is_throttled(throttle_key(&marker));
        put_edge(SLOT_MARKER, &marker, 0, clock_ticks());
        count_towards_throttle(throttle_key(&marker), 0);
    }
    if (scope)
        put_tally(ROW_MARKER, &marker, scope == SCOPE_PROVISIONAL ? scope : SCOPE_PROFILE, 0, 0);
    errno = saved_errno;
}
