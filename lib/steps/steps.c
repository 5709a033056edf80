/* Joins the ranks' steps into those of the job. */
#include "base/units.h"
#include "steps/choice.h"
#include "steps/visits.h"

enum { NAMED_RANGES_OF_STEPS = 4 };

#define WHERE_EXAMPLES "use MPI_Allreduce, solver.f90:212, exchange, enter=exchange or region=step"

struct step_joiner {
    struct run_steps *steps;
    rank_list without, left_out; /* ranks that never visit the place, and that do not fit */
    size_t least_count, most_count;
    bool may_differ;
};

static step_list merged(const step_list *ours, const step_list *theirs)
{
    step_list list = {0};
    for (size_t a = 0, b = 0; a < ours->count || b < theirs->count;) {
        int order = a == ours->count     ? 1
                    : b == theirs->count ? -1
                                         : ORDER(ours->items[a].number, theirs->items[b].number);
        struct step step = order <= 0 ? ours->items[a++] : theirs->items[b++];
        if (!order) {
            const struct step *other = &theirs->items[b++];
            RAISE(step.begin_ns, other->begin_ns);
            RAISE(step.end_ns, other->end_ns);
            step.is_partial |= other->is_partial;
        }
        *ARRAY_PUSH(&list) = step;
    }
    return list;
}

static void add_rank(struct step_joiner *joiner, uint32_t rank, const struct rank_steps *own,
                     bool is_marked)
{
    struct run_steps *steps = joiner->steps;
    size_t count = own->list.count;
    steps->has_true_numbers &= is_marked || own->is_from_start || !count;
    joiner->may_differ |= own->may_differ;
    /* Where ranks have lost different numbers of steps, equal numbers are not the same step. */
    if (!count || (!steps->has_true_numbers && steps->list.count && count != steps->list.count)) {
        rank_list_add(count ? &joiner->left_out : &joiner->without, rank, rank);
        return;
    }
    LOWER(joiner->least_count, count);
    RAISE(joiner->most_count, count);
    step_list list = merged(&steps->list, &own->list);
    ARRAY_FREE(&steps->list);
    steps->list = list;
}

static void add_notes(const struct step_joiner *joiner, bool is_marked)
{
    struct run_steps *steps = joiner->steps;
    struct notes *notes = &steps->notes;
    if (!steps->has_true_numbers)
        notes_add(notes, NOTE(NOTE_STEPS_FROM_ARCHIVE_START));
    if (joiner->without.count)
        notes_add(notes, NOTE(NOTE_RANKS_WITHOUT_STEPS,
                              format_ranks(&joiner->without, NAMED_RANGES_OF_STEPS).text));
    if (joiner->left_out.count)
        notes_add(notes, NOTE(NOTE_RANKS_WITH_OTHER_STEPS,
                              format_ranks(&joiner->left_out, NAMED_RANGES_OF_STEPS).text));
    if (joiner->least_count < joiner->most_count && !is_marked)
        notes_add(notes, NOTE(NOTE_STEP_COUNTS_DIFFER, format_count(joiner->least_count).text,
                              format_count(joiner->most_count).text));
    if (joiner->may_differ)
        notes_add(notes, NOTE(NOTE_STEPS_MAY_DIFFER, steps->where));
}

/* A rank may have gone on to a step while another never left the one before. */
static void settle_times(struct run_steps *steps)
{
    int64_t now_ns = INT64_MIN;
    ARRAY_EACH (step, &steps->list) {
        RAISE(step->begin_ns, now_ns);
        RAISE(step->end_ns, step->begin_ns);
        now_ns = step->end_ns;
    }
    ARRAY_EACH (thread, &steps->trace->threads)
        if (thread_was_traced(thread)) {
            RAISE(steps->setup_ns, steps->list.items[0].begin_ns - thread->begin_ns);
            RAISE(steps->tail_ns, thread->end_ns - now_ns);
        }
    if (!steps->place && steps->list.items[0].number > 1)
        steps->setup_ns = -1;
    if (!steps->list.items[steps->list.count - 1].is_partial)
        steps->tail_ns = -1;
}

static bool was_traced(const struct trace *trace, const struct trace_rank *rank)
{
    return rank->thread_count && trace->threads.items[rank->first_thread].event_count;
}

static void join_ranks(struct run_steps *steps, struct error *error)
{
    struct trace *trace = steps->trace;
    struct step_joiner joiner = {steps, .least_count = SIZE_MAX};
    for (uint32_t rank = 0; rank < trace->ranks.count && !failed(error); rank++) {
        struct rank_steps own;
        if (count_visits(trace, steps->place, rank, &own, error) &&
            (own.list.count || was_traced(trace, &trace->ranks.items[rank])))
            add_rank(&joiner, rank, &own, !steps->place);
        ARRAY_FREE(&own.list);
    }
    if (steps->list.count) {
        settle_times(steps);
        add_notes(&joiner, !steps->place);
    } else if (steps->place) {
        fail(error,
             "%s has no visit to %s; name a site, function or region as mpitrace summary "
             "shows it",
             trace->path, steps->where);
    }
    ARRAY_FREE(&joiner.without);
    ARRAY_FREE(&joiner.left_out);
}

static bool parse_place(struct run_steps *steps, struct error *error)
{
    steps->place = allocate(1, sizeof *steps->place);
    return steps_parse_place(steps->where, steps->place, WHERE_EXAMPLES, error);
}

struct run_steps *steps_find(struct trace *trace, const char *where, struct error *error)
{
    struct run_steps *steps = allocate(1, sizeof *steps);
    *steps = (struct run_steps){.trace = trace, .function = "", .has_true_numbers = true};
    bool is_marked = trace->step_place && (!where || !strcmp(where, trace->step_place));
    if (where || is_marked)
        steps->where = copy_text(where ?: trace->step_place);
    if ((steps->where || choose_step(trace, steps, error)) && steps->where &&
        (is_marked || parse_place(steps, error)))
        join_ranks(steps, error);
    if (!failed(error))
        return steps;
    steps_free(steps);
    return NULL;
}

bool steps_of_rank(const struct run_steps *steps, uint32_t rank, step_list *list,
                   struct error *error)
{
    struct rank_steps own;
    bool read = count_visits(steps->trace, steps->place, rank, &own, error);
    *list = own.list;
    return read;
}

void steps_free(struct run_steps *steps)
{
    if (!steps)
        return;
    if (steps->place) {
        free(steps->place->where);
        free(steps->place->place);
        free(steps->place->name);
    }
    free(steps->place);
    free(steps->where);
    free(steps->shorter.where);
    free(steps->longer.where);
    ARRAY_FREE(&steps->list);
    notes_free(&steps->notes);
    free(steps);
}
