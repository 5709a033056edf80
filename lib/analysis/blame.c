#include "analysis/blame.h"

/* These keep the time linear. A comparison may always look back a few calls, and further as far as
 * the wait is long and the thread has not been walked too often already. */
enum { FREE_CALLS = 32, WALKS_PER_CALL = 16, WAIT_NS_PER_CALL = 100 };
/* Where there are more waits than this, a short one may take over the charges of one like it. */
enum { COMPARED_WAITS = 100000 };
enum { BITS_PER_SIZE_CLASS = 3 };

struct next_wait {
    int64_t end_ns, call_end_ns;
    uint32_t thread, call;
};

struct thread_time {
    uint32_t thread;
    int64_t from_ns, to_ns;
};

struct sweep {
    const struct analysis *analysis;
    ARRAY(struct next_wait) heap; /* one for each thread that has any left */
    wait_history *histories;      /* by thread */
    uint64_t *walked_calls;       /* by thread */
    int64_t short_ns;
    struct activities *late, *waiting;
    struct thread_time late_interval; /* that `late` holds; a collective's waits share it */
    struct map suspects;
    charge_list charges, passed_on;
};

/* Waiting while some rank is still in MPI_Init is start-up. */
static int64_t wait_begin_ns(const struct analysis *analysis, const struct traced_call *call)
{
    return call->begin_ns > analysis->all_started_ns ? call->begin_ns : analysis->all_started_ns;
}

static int64_t waited_ns(const struct analysis *analysis, const struct traced_call *call)
{
    int64_t ns = wait_end_ns(analysis, call) - wait_begin_ns(analysis, call);
    return ns > 0 ? ns : 0;
}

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

/* How far before one of its calls a thread may be walked for a wait of this length. */
static int64_t horizon_ns(const struct sweep *sweep, uint32_t thread, uint32_t call, int64_t ns)
{
    const struct analysis *analysis = sweep->analysis;
    int64_t earlier = call - analysis->first_calls[thread];
    int64_t calls = (WALKS_PER_CALL * earlier - (int64_t)sweep->walked_calls[thread]) / 2;
    LOWER(calls, ns / WAIT_NS_PER_CALL);
    RAISE(calls, FREE_CALLS);
    return calls < earlier ? analysis->calls.items[call - calls].begin_ns : INT64_MIN;
}

static void walk(struct sweep *sweep, struct activities *activities, struct thread_time interval)
{
    activities_clear(activities);
    activities_add(activities, interval.thread, interval.from_ns, interval.to_ns);
    sweep->walked_calls[interval.thread] += activities->calls;
}

/* Time inside MPI is the likeliest to be a preemption, since MPI yields the core. */
static bool is_unexplained(const struct sweep *sweep, enum activity_kind kind)
{
    return kind == ACTIVITY_UNKNOWN ||
           (kind == ACTIVITY_MPI &&
            has_unseen_preemptions(sweep->analysis, sweep->late_interval.thread));
}

/* Both intervals begin at the same time, so they differ by just the wait. */
static void compare(struct sweep *sweep, uint32_t thread, uint32_t call,
                    const struct past_wait *wait)
{
    const struct trace_thread *threads = sweep->analysis->trace->threads.items;
    int64_t ns = wait->end_ns - wait->begin_ns, from_ns = threads[thread].begin_ns;
    int64_t limits_ns[] = {
        sweep->analysis->all_started_ns,
        last_meeting_ns(sweep->histories, thread, wait->late_thread, wait->begin_ns),
        horizon_ns(sweep, thread, call, ns), horizon_ns(sweep, wait->late_thread, wait->cause, ns)};
    LOWER(from_ns, threads[wait->late_thread].begin_ns);
    for (size_t i = 0; i < COUNT_OF(limits_ns); i++)
        RAISE(from_ns, limits_ns[i]);
    if (from_ns > wait->begin_ns)
        charge_to_nothing(sweep, wait->late_thread, from_ns - wait->begin_ns);

    struct thread_time waiting = {thread, from_ns, wait->begin_ns}, *late = &sweep->late_interval;
    walk(sweep, sweep->waiting, waiting);
    if (late->thread != wait->late_thread || late->from_ns != from_ns ||
        late->to_ns != wait->end_ns) {
        *late = (struct thread_time){wait->late_thread, from_ns, wait->end_ns};
        walk(sweep, sweep->late, *late);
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

/* Like waits are compared once in every `short_ns` of their waiting. */
static bool reuse_charges(struct sweep *sweep, uint32_t thread, struct past_wait *wait)
{
    const wait_history *history = &sweep->histories[thread];
    for (size_t i = sweep->short_ns ? history->count : 0; i--;) {
        const struct past_wait *like = &history->items[i];
        if (like->call_site != wait->call_site || like->late_thread != wait->late_thread)
            continue;
        int64_t reused_ns = like->reused_ns + wait->end_ns - wait->begin_ns;
        if (reused_ns >= sweep->short_ns || like->end_ns - like->begin_ns >= sweep->short_ns)
            return false;
        wait->reused_ns = reused_ns;
        for (size_t k = 0; k < KEPT_CHARGES && like->charges[k].ns; k++)
            *ARRAY_PUSH(&sweep->charges) = like->charges[k];
        return sweep->charges.count;
    }
    return false;
}

/* Returns whether any of the wait is selected, and leaves the charges for that part. */
static bool blame_wait(struct sweep *sweep, struct next_wait next)
{
    const struct analysis *analysis = sweep->analysis;
    const struct traced_call *call = &analysis->calls.items[next.call];
    struct past_wait wait = {wait_begin_ns(analysis, call), next.end_ns,
                             thread_of(analysis, call->cause), call->cause,
                             .call_site = call_site_of(analysis, next.call)};
    int64_t ns = wait.end_ns - wait.begin_ns;
    sweep->charges.count = 0;
    if (!reuse_charges(sweep, next.thread, &wait))
        compare(sweep, next.thread, next.call, &wait);
    scale_charges(&sweep->charges, ns);
    history_add(&sweep->histories[next.thread], wait, &sweep->charges);

    uint32_t rank = analysis->trace->threads.items[next.thread].rank;
    struct selection run = selected_run(analysis, rank);
    int64_t counted_ns = selected_ns(&run, wait.begin_ns, wait.end_ns);
    if (counted_ns != ns)
        scale_charges(&sweep->charges, counted_ns);
    return counted_ns && selects_rank(&run, rank) && !analysis->roles[next.thread].listens;
}

/* The thread's first wait from a call on. */
static bool find_wait(const struct analysis *analysis, uint32_t thread, uint32_t index,
                      struct next_wait *next)
{
    for (; index < analysis->first_calls[thread + 1]; index++) {
        const struct traced_call *call = &analysis->calls.items[index];
        if (waited_ns(analysis, call)) {
            *next = (struct next_wait){wait_end_ns(analysis, call), call->end_ns, thread, index};
            return true;
        }
    }
    return false;
}

static int by_end(const void *left, const void *right)
{
    const struct next_wait *a = left, *b = right;
    return ORDER(a->end_ns, b->end_ns) ?: ORDER(a->call_end_ns, b->call_end_ns) ?: ORDER(a->thread, b->thread);
}

static void sink_first(struct next_wait *heap, size_t count)
{
    struct next_wait sinking = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && by_end(&heap[child + 1], &heap[child]) < 0;
        if (by_end(&sinking, &heap[child]) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static int64_t short_wait_ns(const struct analysis *analysis)
{
    int64_t total_ns = 0, count = 0;
    ARRAY_EACH (call, &analysis->calls) {
        total_ns += waited_ns(analysis, call);
        count += call->wait_kind != WAIT_NONE;
    }
    return count > COMPARED_WAITS ? total_ns / COMPARED_WAITS : 0;
}

struct map blame_waits(const struct analysis *analysis, charge_visitor *visit, void *context)
{
    size_t threads = analysis->trace->threads.count;
    struct sweep sweep = {analysis,
                          .histories = allocate(threads, sizeof *sweep.histories),
                          .walked_calls = allocate(threads, sizeof *sweep.walked_calls),
                          .short_ns = short_wait_ns(analysis),
                          .late = activities_new(analysis),
                          .waiting = activities_new(analysis),
                          .suspects = MAP_OF(struct suspect, struct suspect_file)};
    struct next_wait next;
    for (uint32_t thread = 0; thread < threads; thread++)
        if (find_wait(analysis, thread, analysis->first_calls[thread], &next))
            *ARRAY_PUSH(&sweep.heap) = next;
    ARRAY_SORT(&sweep.heap, by_end);
    while (sweep.heap.count) {
        next = sweep.heap.items[0];
        if (blame_wait(&sweep, next))
            visit(context, next.thread, next.call, &sweep.charges);
        if (!find_wait(analysis, next.thread, next.call + 1, sweep.heap.items))
            sweep.heap.items[0] = sweep.heap.items[--sweep.heap.count];
        sink_first(sweep.heap.items, sweep.heap.count);
    }
    for (size_t thread = 0; thread < threads; thread++)
        ARRAY_FREE(&sweep.histories[thread]);
    free(sweep.histories);
    free(sweep.walked_calls);
    activities_free(sweep.late);
    activities_free(sweep.waiting);
    ARRAY_FREE(&sweep.heap);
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
