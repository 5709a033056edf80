#include "tools/trace/part.h"

#include "base/units.h"
#include "report/note_forms.h"
#include "report/progress.h"
#include "workers/workers.h"

#include <inttypes.h>

void narrow_to_steps(const struct run_part *part, const step_list *list,
                     struct selection *selection)
{
    if (part->from_step)
        selection->from_ns = INT64_MAX;
    if (part->to_step)
        selection->to_ns = INT64_MIN;
    LIST_EACH (struct step, step, list) {
        if (part->from_step && step->number >= part->from_step)
            LOWER(selection->from_ns, step->begin_ns);
        if (step->number <= part->to_step)
            selection->to_ns = step->end_ns;
    }
}

static bool check_step(const struct run_steps *steps, uint64_t number, struct error *error)
{
    const step_list *list = &steps->list;
    LIST_EACH (struct step, step, list)
        if (step->number == number)
            return true;
    return !number || fail(error,
                           "%s has no step %" PRIu64 ": its %zu steps of %s lie between %" PRIu64
                           " and %" PRIu64,
                           steps->trace->path, number, list->count, steps->where,
                           step_at(list, 0)->number, step_at(list, list->count - 1)->number);
}

bool check_part_steps(const struct run_part *part, const struct run_steps *steps,
                      struct error *error)
{
    if (part->to_step && part->from_step > part->to_step)
        return fail(error, "step %" PRIu64 " comes after step %" PRIu64, part->from_step,
                    part->to_step);
    if (!steps->list.count)
        return fail(error, "no steps were found in %s; --step says what begins one",
                    steps->trace->path);
    return check_step(steps, part->from_step, error) && check_step(steps, part->to_step, error);
}

/* An analysis moves clocks that may be far apart, and the steps' times must be by the new ones. */
static bool align_unknown_clocks(struct trace *trace, struct error *error)
{
    if (!has_several_clocks(trace) || trace->clock_error_ns >= 0)
        return true;
    struct analysis *analysis = analysis_run(
        trace, &(struct analysis_options){SELECT_EVERYTHING, .without_waits = true}, error);
    int64_t shift_ns = analysis ? analysis_caveats(analysis)->largest_shift_ns : 0;
    if (shift_ns && is_first_worker())
        say(NOTE_CLOCKS_MOVED_SENTENCE, format_ns(shift_ns).text);
    analysis_free(analysis);
    return analysis;
}

bool part_settle(const struct run_part *part, struct trace *trace, struct error *error)
{
    if (!part_has_steps(part))
        return true;
    struct run_steps *steps =
        align_unknown_clocks(trace, error) ? steps_find(trace, part->where, error) : NULL;
    progress_clear();
    if (steps && check_part_steps(part, steps, error)) {
        narrow_to_steps(part, &steps->list, part->selection);
        SCOPED char *label = run_part_label(part);
        SCOPED char *times = run_part_label(&(struct run_part){.selection = part->selection});
        if (is_first_worker()) {
            say("taking %s of %s, which is %s", label, steps->where, times);
            say_notes(&steps->notes);
        }
    }
    steps_free(steps);
    return !failed(error);
}

static char *edge_label(uint64_t step, int64_t ns, const char *if_open)
{
    return step                                 ? format_text("step %" PRIu64, step)
           : ns == INT64_MIN || ns == INT64_MAX ? copy_text(if_open)
                                                : copy_text(format_ns(ns).text);
}

char *run_part_label(const struct run_part *part)
{
    SCOPED char *from = edge_label(part->from_step, part->selection->from_ns, "the start");
    SCOPED char *to = edge_label(part->to_step, part->selection->to_ns, "the end");
    if (!part->from_step || !part->to_step)
        return format_text("the time from %s to %s", from, to);
    return part->from_step == part->to_step
               ? copy_text(from)
               : format_text("steps %" PRIu64 " to %" PRIu64, part->from_step, part->to_step);
}
