/* Joins the ranks' steps into those of the job. */
#include "base/units.h"
#include "lists/gathered.h"
#include "steps/census.h"
#include "steps/choice.h"
#include "steps/visits.h"
#include "trace/blocks.h"
#include "workers/sums.h"
#include "workers/workers.h"

enum { NAMED_RANGES_OF_STEPS = 4 };

#define WHERE_EXAMPLES "use MPI_Allreduce, solver.f90:212, exchange, enter=exchange or region=step"

/* What all workers learn of one rank's steps. */
struct step_count {
    size_t count;
    bool is_from_start, may_differ;
};

struct ranked_step {
    struct step step;
    uint64_t rank;
};

struct step_joiner {
    struct run_steps *steps;
    struct step_count *counts;   /* by rank */
    struct sorted_list own;      /* the ranked_steps of this worker's ranks */
    rank_list without, left_out; /* ranks that never visit the place, and that do not fit */
    size_t least_count, most_count;
    bool may_differ;
};

static bool count_own_ranks(struct step_joiner *joiner, struct error *error)
{
    struct trace *trace = joiner->steps->trace;
    struct index_range block = own_ranks_of(trace);
    for (uint32_t rank = block.first; rank < block.end && !failed(error); rank++) {
        struct rank_steps own;
        count_visits(trace, joiner->steps->place, rank, &own, error);
        joiner->counts[rank] =
            (struct step_count){own.list.count, own.is_from_start, own.may_differ};
        LIST_EACH (struct step, step, &own.list)
            *(struct ranked_step *)sorted_push(&joiner->own) = (struct ranked_step){*step, rank};
        list_free(&own.list);
    }
    share_parts(joiner->counts, trace->ranks.count, sizeof *joiner->counts, block.first, block.end);
    return workers_agree(error);
}

static void admit_rank(struct step_joiner *joiner, uint32_t rank, bool is_marked)
{
    struct run_steps *steps = joiner->steps;
    const struct step_count *own = &joiner->counts[rank];
    size_t count = own->count, known = joiner->most_count;
    steps->has_true_numbers &= is_marked || own->is_from_start || !count;
    joiner->may_differ |= own->may_differ;
    /* Where ranks have lost different numbers of steps, equal numbers are not the same step. */
    if (!count || (!steps->has_true_numbers && known && count != known)) {
        rank_list_add(count ? &joiner->left_out : &joiner->without, rank, rank);
        return;
    }
    LOWER(joiner->least_count, count);
    RAISE(joiner->most_count, count);
}

/* Steps come in order of their numbers. */
static void merge_step(step_list *list, const struct step *step)
{
    if (!list->count || step_at(list, list->count - 1)->number != step->number)
        *(struct step *)list_push(list) = *step;
    struct step *last = list_change(list, list->count - 1);
    RAISE(last->begin_ns, step->begin_ns);
    RAISE(last->end_ns, step->end_ns);
    last->is_partial |= step->is_partial;
}

static void merge_ranks(struct step_joiner *joiner)
{
    step_list of_worker = LIST_OF(struct step);
    struct sorted_list listed = SORTED_LIST_OF(struct step, 1);
    SORTED_EACH (struct ranked_step, own, &joiner->own, "joining steps")
        if (!rank_list_contains(&joiner->left_out, own->rank))
            merge_step(&of_worker, &own->step);
    LIST_EACH (struct step, step, &of_worker)
        *(struct step *)sorted_push(&listed) = *step;
    GATHERED_EACH (struct step, step, &listed, "joining steps")
        merge_step(&joiner->steps->list, step);
    list_share(&joiner->steps->list);
    list_free(&of_worker);
    sorted_free(&listed);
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
    for (size_t i = 0; i < steps->list.count; i++) {
        struct step *step = list_change(&steps->list, i);
        RAISE(step->begin_ns, now_ns);
        RAISE(step->end_ns, step->begin_ns);
        now_ns = step->end_ns;
    }
    ARRAY_EACH (thread, &steps->trace->threads)
        if (thread_was_traced(thread)) {
            RAISE(steps->setup_ns, step_at(&steps->list, 0)->begin_ns - thread->begin_ns);
            RAISE(steps->tail_ns, thread->end_ns - now_ns);
        }
    if (!steps->place && step_at(&steps->list, 0)->number > 1)
        steps->setup_ns = -1;
    if (!step_at(&steps->list, steps->list.count - 1)->is_partial)
        steps->tail_ns = -1;
}

static bool was_traced(const struct trace *trace, const struct trace_rank *rank)
{
    return rank->thread_count && trace->threads.items[rank->first_thread].event_count;
}

static void join_ranks(struct run_steps *steps, struct error *error)
{
    struct trace *trace = steps->trace;
    struct step_joiner joiner = {steps, allocate(trace->ranks.count, sizeof *joiner.counts),
                                 SORTED_LIST_OF(struct ranked_step, 1), .least_count = SIZE_MAX};
    if (count_own_ranks(&joiner, error)) {
        for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
            if (joiner.counts[rank].count || was_traced(trace, &trace->ranks.items[rank]))
                admit_rank(&joiner, rank, !steps->place);
        merge_ranks(&joiner);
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
    free(joiner.counts);
    sorted_free(&joiner.own);
    ARRAY_FREE(&joiner.without);
    ARRAY_FREE(&joiner.left_out);
}

static bool parse_place(struct run_steps *steps, struct error *error)
{
    steps->place = allocate(1, sizeof *steps->place);
    return steps_parse_place(steps->where, steps->place, WHERE_EXAMPLES, error);
}

static bool choose_on_first_worker(struct run_steps *steps, struct error *error)
{
    census_prepare(steps->trace);
    if (is_first_worker())
        choose_step(steps->trace, steps, error);
    size_t size = steps->where ? strlen(steps->where) + 1 : 0;
    workers_share(&size, sizeof size);
    if (size) {
        steps->where = reallocate(steps->where, size, 1);
        workers_share(steps->where, size);
    }
    return workers_agree(error);
}

struct run_steps *steps_none(struct trace *trace)
{
    struct run_steps *steps = allocate(1, sizeof *steps);
    *steps = (struct run_steps){
        .trace = trace, .function = "", .list = LIST_OF(struct step), .has_true_numbers = true};
    return steps;
}

struct run_steps *steps_find(struct trace *trace, const char *where, struct error *error)
{
    struct run_steps *steps = steps_none(trace);
    bool is_marked = trace->step_place && (!where || !strcmp(where, trace->step_place));
    if (where || is_marked)
        steps->where = copy_text(where ?: trace->step_place);
    if ((steps->where || choose_on_first_worker(steps, error)) && steps->where &&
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
    list_free(&steps->list);
    notes_free(&steps->notes);
    free(steps);
}
