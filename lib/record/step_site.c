/* A function may hold several calls, and stands for the first that is made.
 * From then on that call's line counts, not its address, since the compiler may have copied it. */
#include "record/step_site.h"

#include "base/stack.h"
#include "record/recorder.h"

struct visit {
    const struct steps *steps;
    const struct code_object *object;
    uint64_t address; /* the return address, at link time */
};

static struct {
    bool found;
    const char *source; /* NULL if the call has no line */
    uint32_t line, object;
    uint64_t address;
} site;

static struct map line_ranges = MAP_OF(uint32_t, struct code_ranges); /* by object */
static struct map seen = MAP_OF(uint64_t[2], bool);                   /* by object and address */

static void consider_call(void *context)
{
    const struct visit *visit = context;
    struct guard guard = guard_begin();
    struct frames frames = {0};
    struct names texts = {0};
    struct error error = {0};
    if (symbols_resolve(&visit->object->definition.file,
                        &(uint64_t){visit->address | ENTERED_TRACER}, 1, &frames, &texts,
                        &error) == CODE_UNREADABLE)
        recorder_note(NOTE(NOTE_STEP_LINE_UNREADABLE, steps_setting(visit->steps), error.text));
    ARRAY_EACH (frame, &frames.list)
        if (!site.found && steps_name_frame(visit->steps, frame)) {
            site.found = true;
            site.source = frame->line && !frame->last_line ? copy_text(frame->file) : NULL;
            site.line = frame->line;
            site.object = visit->object->id;
            site.address = visit->address;
        }
    ARRAY_FREE(&frames.list);
    names_free(&texts);
    guard_end(&guard);
}

static void find_line(void *context)
{
    const struct visit *visit = context;
    struct guard guard = guard_begin();
    struct error error = {0};
    if (!symbols_find_line(&visit->object->definition.file, site.source, site.line,
                           map_at(&line_ranges, &visit->object->id, NULL), &error))
        recorder_note(NOTE(NOTE_STEP_LINE_UNREADABLE, steps_setting(visit->steps), error.text));
    guard_end(&guard);
}

static const struct code_ranges *ranges_of_line(struct visit *visit)
{
    if (!map_find(&line_ranges, &visit->object->id))
        with_room_on_stack(find_line, visit);
    return map_find(&line_ranges, &visit->object->id);
}

static bool is_on_the_line(struct visit *visit)
{
    const struct code_ranges *ranges = ranges_of_line(visit);
    ARRAY_EACH (range, &ranges->list)
        if (visit->address > range->begin && visit->address <= range->end)
            return true;
    return false;
}

/* A single line needs no search for its first call. */
static bool take_single_line(const struct steps *steps)
{
    if (steps->mark != STEPS_BY_LINES || steps->line != steps->last_line)
        return false;
    site.found = true;
    site.source = steps->name;
    site.line = steps->line;
    return true;
}

bool steps_name_address(const struct steps *steps, const struct code_object *object,
                        uint64_t return_address)
{
    if (steps->mark == STEPS_BY_ADDRESS)
        return return_address == steps->address &&
               ends_in_parts(object->definition.file.path, steps->name, '/');
    return take_single_line(steps) &&
           is_on_the_line(&(struct visit){steps, object, return_address});
}

bool steps_may_be_in(const struct steps *steps, const struct code_object *object)
{
    return !take_single_line(steps) ||
           ranges_of_line(&(struct visit){steps, object, 0})->list.count;
}

/* For enter=, a function stands for all its calls. */
static bool is_in_place(struct visit *visit)
{
    bool is_new, *is_in = map_at(&seen, (uint64_t[]){visit->object->id, visit->address}, &is_new);
    if (is_new) {
        site.found = false;
        with_room_on_stack(consider_call, visit);
        *is_in = site.found;
    }
    return *is_in;
}

bool is_step_site(const struct steps *steps, uintptr_t return_address)
{
    const struct code_object *object = object_at(return_address);
    if (!object)
        return false;
    struct visit visit = {steps, object,
                          return_address - object->code_begin + object->definition.link_address};
    if (steps->mark == STEPS_BY_ADDRESS || take_single_line(steps))
        return steps_name_address(steps, object, visit.address);
    if (steps->counts_entries)
        return is_in_place(&visit);
    bool is_new = false;
    if (!site.found)
        map_at(&seen, (uint64_t[]){object->id, visit.address}, &is_new);
    if (is_new)
        with_room_on_stack(consider_call, &visit);
    return (site.found && object->id == site.object && visit.address == site.address) ||
           (site.source && is_on_the_line(&visit));
}
