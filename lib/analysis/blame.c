#include "analysis/blame.h"

enum { BITS_PER_SIZE_CLASS = 3 };

struct thread_time {
    uint32_t thread;
    int64_t from_ns, to_ns;
};

struct sweep {
    const struct analysis *analysis;
    struct gathering *pieces;
    wait_history *histories; /* by thread */
    struct activities *late, *waiting;
    struct thread_time late_interval; /* that `late` holds; a collective's waits share it */
    struct map suspects;
    charge_list charges, passed_on;
};

static struct charge charge_to(struct sweep *sweep, struct suspect suspect, int64_t ns)
{
    bool is_new;
    struct suspect_file *file = map_at(&sweep->suspects, &suspect, &is_new);
    if (is_new)
        *file = (struct suspect_file){NO_EVIDENCE, INT64_MIN};
    return (struct charge){map_number(&sweep->suspects, file), ns};
}

static void charge_to_nothing(struct sweep *sweep, uint32_t thread, int64_t ns)
{
    *ARRAY_PUSH(&sweep->charges) = charge_to(sweep, (struct suspect){thread, 0, UNKNOWN_PLACE}, ns);
}

static void charge_place(struct sweep *sweep, const struct place_excess *excess)
{
    struct thread_time late = sweep->late_interval;
    bool has_samples =
        excess->place.kind == ACTIVITY_CODE && sweep->analysis->trace->sample_period_ns;
    uint32_t size_class = has_samples ? ilogb((double)excess->ns) / BITS_PER_SIZE_CLASS : 0;
    struct charge charge =
        charge_to(sweep, (struct suspect){late.thread, size_class, excess->place}, excess->ns);
    *ARRAY_PUSH(&sweep->charges) = charge;
    struct suspect_file *file = map_value(&sweep->suspects, charge.suspect);
    file->evidence.ns[SIDE_SLOW] += (double)excess->slow->ns;
    file->evidence.ns[SIDE_USUAL] += excess->usual ? (double)excess->usual->ns : 0;
    evidence_add_samples(&file->evidence, SIDE_USUAL, sweep->waiting, excess->usual);
    if (late.from_ns >= file->sampled_until_ns) {
        evidence_add_samples(&file->evidence, SIDE_SLOW, sweep->late, excess->slow);
        file->sampled_until_ns = late.to_ns;
    }
}

/* What held up both threads alike did not make one later than the other. */
static void pass_on(struct sweep *sweep, struct thread_time waiting, int64_t ns)
{
    struct thread_time late = sweep->late_interval;
    charge_list *charges = &sweep->passed_on;
    charges->count = 0;
    history_charges(&sweep->histories[late.thread], late.from_ns, late.to_ns, 1, charges);
    history_charges(&sweep->histories[waiting.thread], waiting.from_ns, waiting.to_ns, -1, charges);
    scale_charges(charges, ns);
    ARRAY_EACH (charge, charges)
        *ARRAY_PUSH(&sweep->charges) = *charge;
    if (!charges->count)
        charge_to_nothing(sweep, late.thread, ns);
}

/* Time inside MPI is the likeliest to be a preemption, since MPI yields the core. */
static bool is_unexplained(const struct sweep *sweep, enum activity_kind kind)
{
    return kind == ACTIVITY_UNKNOWN ||
           (kind == ACTIVITY_MPI &&
            has_unseen_preemptions(sweep->analysis, sweep->late_interval.thread));
}

/* Both intervals begin at the same time, so they differ by just the wait. */
static void compare(struct sweep *sweep, const struct blamed_wait *wait, int64_t number)
{
    uint32_t late_thread = thread_of(wait->cause);
    int64_t from_ns = ((const struct activity_piece *)gathering_first(sweep->pieces))->ns;
    gathering_advance(sweep->pieces);
    if (from_ns > wait->begin_ns)
        charge_to_nothing(sweep, late_thread, from_ns - wait->begin_ns);

    struct thread_time waiting = {thread_of(wait->call), from_ns, wait->begin_ns};
    struct thread_time *late = &sweep->late_interval;
    activities_fetch(sweep->waiting, sweep->pieces, number, COMPARED_WAITER);
    if (late->thread != late_thread || late->from_ns != from_ns || late->to_ns != wait->end_ns) {
        *late = (struct thread_time){late_thread, from_ns, wait->end_ns};
        activities_fetch(sweep->late, sweep->pieces, number, COMPARED_LATE);
    }
    excess_list list = find_excess(sweep->late, sweep->waiting, 1);
    int64_t more_waiting_ns = 0;
    ARRAY_EACH (excess, &list)
        if (excess->place.kind == ACTIVITY_WAITING)
            more_waiting_ns += excess->ns;
        else if (is_unexplained(sweep, excess->place.kind))
            charge_to_nothing(sweep, late->thread, excess->ns);
        else
            charge_place(sweep, excess);
    ARRAY_FREE(&list);
    if (more_waiting_ns)
        pass_on(sweep, waiting, more_waiting_ns);
}

struct map blame_waits(struct comparisons *comparisons, charge_visitor *visit, void *context)
{
    const struct analysis *analysis = comparisons->analysis;
    struct sweep sweep = {analysis,
                          gathering_begin(&comparisons->pieces, "finding causes"),
                          histories_new(analysis),
                          .late = activities_new(analysis),
                          .waiting = activities_new(analysis),
                          .late_interval.thread = TRACE_NONE,
                          .suspects = MAP_OF(struct suspect, struct suspect_file)};
    int64_t number = 0;
    LIST_EACH (struct blamed_wait, wait, &comparisons->waits) {
        int64_t ns = wait->end_ns - wait->begin_ns;
        sweep.charges.count = 0;
        compare(&sweep, wait, number++);
        scale_charges(&sweep.charges, ns);
        history_add(analysis, sweep.histories, wait, &sweep.charges);
        if (!wait->counted_ns)
            continue;
        if (wait->counted_ns != ns)
            scale_charges(&sweep.charges, wait->counted_ns);
        visit(context, wait, &sweep.charges);
    }
    gathering_end(sweep.pieces);
    histories_free(analysis, sweep.histories);
    activities_free(sweep.late);
    activities_free(sweep.waiting);
    ARRAY_FREE(&sweep.charges);
    ARRAY_FREE(&sweep.passed_on);
    return sweep.suspects;
}

void suspects_free(struct map *suspects)
{
    for (size_t i = 0; i < suspects->count; i++)
        map_free(&((struct suspect_file *)map_value(suspects, i))->evidence.sites);
    map_free(suspects);
}
