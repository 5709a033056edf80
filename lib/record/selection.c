#include "record/selection.h"

#include "record/gate.h"
#include "record/program_hooks.h"
#include "record/slow_steps.h"
#include "record/step_path.h"
#include "record/step_site.h"
#include "record/thread.h"

#include <errno.h>
#include <inttypes.h>

#define SHORT_SECONDS 10e-6

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t due_ticks[2]; /* to begin and to end; NO_NUMBER once fired */
static uint64_t visits;
static enum visit_kind visit_kind;
static bool needs_paths;
static bool *heeded;       /* by function, for enter= */
static bool counts_differ; /* from those of a closed range, which would have begun anew */
static struct current_step step;

static bool counts_visits(const struct steps *steps)
{
    return steps->where && visits <= steps->last;
}

/* A function may make its first call of its own at any time, and the count then starts again. */
static bool awaits_direct_call(const struct steps *steps)
{
    return visit_kind == VISITS_BELOW && steps->mark == STEPS_BY_CALLER && !steps->counts_entries &&
           steps->last != NO_LAST_STEP;
}

static bool still_selective(void)
{
    const struct settings *settings = &recorder.settings;
    return due_ticks[0] != NO_NUMBER || due_ticks[1] != NO_NUMBER ||
           counts_visits(&settings->steps) || awaits_direct_call(&settings->steps) ||
           settings->disabled || program_filters_calls();
}

static uint64_t ticks_after_init(uint64_t ns)
{
    if (ns == NO_NUMBER)
        return NO_NUMBER;
    return recorder.init_ticks + (uint64_t)((double)ns * recorder.ticks_per_second / NS_PER_SECOND);
}

bool selection_start(void)
{
    due_ticks[0] = ticks_after_init(recorder.settings.begin_ns);
    due_ticks[1] = ticks_after_init(recorder.settings.end_ns);
    const struct settings *settings = &recorder.settings;
    const struct steps *steps = &settings->steps;
    needs_paths = steps->place && steps->mark != STEPS_BY_REGION && settings->call_paths != NO;
    heeded = steps->counts_entries ? allocate(function_count, sizeof *heeded) : NULL;
    for (unsigned function = 0; heeded && function < function_count; function++)
        heeded[function] = is_heeded(function);
    if (steps->where)
        journal_define(recorder.journal,
                       define_steps((struct step_definition){steps->where, !steps->first}));
    if (settings_keep_only_slow_steps(settings))
        slow_steps_start();
    return still_selective();
}

void selection_stop(void)
{
    const struct steps *steps = &recorder.settings.steps;
    slow_steps_stop();
    if (due_ticks[0] != NO_NUMBER)
        recorder_note(NOTE(NOTE_BEGIN_TIME_NOT_REACHED));
    if (!visits && (steps->place || (steps->where && !steps->first)))
        recorder_note(NOTE(NOTE_STEP_PLACE_UNUSED, steps_setting(steps), steps->where));
    else if (visits < steps->first)
        recorder_note(NOTE(NOTE_STEP_NOT_REACHED, steps->first, visits));
    if (counts_differ)
        recorder_note(NOTE(NOTE_STEPS_COUNTED_ON, steps_setting(steps), steps->where));
}

static uint64_t due(int which)
{
    return __atomic_load_n(&due_ticks[which], __ATOMIC_RELAXED);
}

/* The gate moves now and not at the due time, which may lie inside a call: the part of an
 * unrecorded call after it would look like computing, and that of a recorded one would exceed the
 * bracket. */
void selection_check_time(void)
{
    uint64_t now = clock_ticks();
    if (now < due(0) && now < due(1))
        return;
    pthread_mutex_lock(&lock);
    for (int which = 0; which < 2; which++)
        if (now >= due_ticks[which]) {
            gate_set(GATE_TRACE, which == 0);
            __atomic_store_n(&due_ticks[which], NO_NUMBER, __ATOMIC_RELAXED);
        }
    if (!still_selective())
        gate_stop_selecting();
    pthread_mutex_unlock(&lock);
}

bool selection_needs_path(void)
{
    return __atomic_load_n(&needs_paths, __ATOMIC_RELAXED);
}

static void count_anew(const struct steps *steps)
{
    if (visits >= steps->first && visits > 1)
        recorder_note(NOTE(NOTE_STEPS_COUNTED_ANEW, steps->place));
    if (visits >= steps->first && visits <= steps->last && steps->first > 1)
        gate_set(GATE_TRACE, false);
    visits = 0;
}

/* In an open range the steps so far are in the trace, and keep their numbers. */
static bool may_count_anew(const struct steps *steps)
{
    return steps->last != NO_LAST_STEP || visits < steps->first || visits == 1;
}

static bool is_entry(const struct steps *steps, unsigned function, uintptr_t return_address,
                     uint32_t path)
{
    static _Thread_local uint64_t first_call;
    enum place_relation relation = path && needs_paths ? relation_of_path(steps, path) : ELSEWHERE;
    if (!heeded[function])
        return false;
    if (steps->mark == STEPS_BY_CALL ? function == steps->function
                                     : is_step_site(steps, return_address))
        relation = BELOW_PLACE;
    visit_kind = VISITS_BELOW;
    return enters_place(&first_call, relation);
}

static bool is_visit(const struct steps *steps, unsigned function, uintptr_t return_address,
                     uint32_t path)
{
    if (steps->counts_entries)
        return is_entry(steps, function, return_address, path);
    if (steps->mark == STEPS_BY_CALL)
        return true;
    if (steps->mark == STEPS_BY_REGION || visit_kind == VISITS_TO_REGION)
        return false;
    bool is_direct = (visit_kind != VISITS_BELOW || steps_may_be_beside(return_address)) &&
                     is_step_site(steps, return_address);
    if (is_direct && (visit_kind != VISITS_BELOW || may_count_anew(steps))) {
        if (visit_kind == VISITS_BELOW)
            count_anew(steps);
        visit_kind = VISITS_DIRECT;
        return true;
    }
    counts_differ |= is_direct;
    if (!path || !needs_paths || !begins_step_on_path(steps, function, return_address, path))
        return false;
    visit_kind = VISITS_BELOW;
    return true;
}

static void count_visit(const struct steps *steps)
{
    visits++;
    if (visits == steps->first || visits > steps->last)
        gate_set(GATE_TRACE, visits == steps->first);
    step.begin_ticks = clock_ticks();
    slow_steps_begin_step(visits, step.begin_ticks);
    step.began_in_trace = (gate_read() & GATE_SCOPE) == SCOPE_TRACE;
    __atomic_store_n(&step.number, counts_visits(steps) ? visits : 0, __ATOMIC_RELAXED);
    if (visit_kind != VISITS_BELOW || !counts_visits(steps))
        __atomic_store_n(&needs_paths, false, __ATOMIC_RELAXED);
    if (!still_selective())
        gate_stop_selecting();
}

void selection_count_visit(unsigned function, uintptr_t return_address, uint32_t path)
{
    const struct steps *steps = &recorder.settings.steps;
    selection_check_time();
    if (!steps->where ||
        (steps->mark == STEPS_BY_CALL && function != steps->function && !steps->counts_entries))
        return;
    pthread_mutex_lock(&lock);
    if ((counts_visits(steps) || awaits_direct_call(steps)) &&
        is_visit(steps, function, return_address, path))
        count_visit(steps);
    pthread_mutex_unlock(&lock);
}

/* Of a region and a function with one name, the first to be visited counts. */
void selection_count_region(void)
{
    const struct steps *steps = &recorder.settings.steps;
    selection_check_time();
    pthread_mutex_lock(&lock);
    if (visit_kind == NO_VISIT_YET)
        visit_kind = VISITS_TO_REGION;
    if (visit_kind == VISITS_TO_REGION && counts_visits(steps))
        count_visit(steps);
    pthread_mutex_unlock(&lock);
}

bool selection_step_is_new(uint64_t known_number, struct current_step *current)
{
    if (__atomic_load_n(&step.number, __ATOMIC_RELAXED) == known_number)
        return false;
    pthread_mutex_lock(&lock);
    *current = step;
    pthread_mutex_unlock(&lock);
    return current->number;
}

bool selection_traces(unsigned function)
{
    const bool *disabled = recorder.settings.disabled;
    return !(disabled && disabled[function]) && program_traces_call(function);
}

bool is_throttled(uint64_t key)
{
    const uint64_t *count = map_find(&thread_details()->short_visits, &key);
    return count && *count >= recorder.settings.throttle;
}

void count_towards_throttle(uint64_t key, uint64_t duration_ticks)
{
    if (!recorder.settings.throttle ||
        (double)duration_ticks > SHORT_SECONDS * recorder.ticks_per_second)
        return;
    int saved_errno = errno;
    ++*(uint64_t *)map_at(&thread_details()->short_visits, &key, NULL);
    errno = saved_errno;
}
