/* Chooses the waits that are blamed. Up to a limit, all are. Beyond it the long ones are, and of
 * the short ones those that end in every nth slice of time. Within a slice none is missing, so
 * chains hold. The short ones that are blamed stand for the thread's others at the same two sites.
 */
#include "analysis/comparisons.h"
#include "workers/sums.h"

enum { LIMIT_PER_THREAD = 8 };
/* A slice holds about this many waits of each thread. Those of its first part only prepare the
 * histories for the others. */
enum { WAITS_PER_SLICE = 32, SLICE_PER_WARM_UP = 4 };

struct thinning {
    int64_t long_ns;
    uint64_t slice_ns, period_ns; /* the latter is 0 if all are blamed */
};

struct chooser {
    const struct analysis *analysis;
    struct thinning thinnings[RANGE_PARTS];
    struct sorted_list *chosen;
    struct list short_waits; /* of the thread; `counted_ns` is still a weight */
    struct memo rows;        /* from their kind and sites to a dealer of the time they stand for */
    int64_t estimated_ns;
};

static struct thinning thinning_for(const struct analysis *analysis, int part, int64_t count,
                                    int64_t ns, int64_t range_ns)
{
    int64_t threads = (int64_t)analysis->trace->threads.count;
    int64_t limit = (int64_t)analysis->options.max_waits ?: INT64_MAX;
    if (part == OUT_OF_RANGE && analysis->options.max_waits)
        LOWER(limit, USUAL_MAX_WAITS);
    RAISE(limit, LIMIT_PER_THREAD * threads);
    if (count <= limit)
        return (struct thinning){0};
    int64_t periods = limit / (WAITS_PER_SLICE * threads) ?: 1;
    int64_t period_ns = range_ns / periods + 1;
    double kept = (double)limit / (double)count;
    return (struct thinning){ns / limit + 1, (uint64_t)((double)period_ns * kept) + 1, period_ns};
}

static void find_thinnings(struct chooser *chooser, struct wait_totals totals)
{
    const struct analysis *analysis = chooser->analysis;
    sum_everywhere(&totals, 1, sizeof totals, NULL);
    struct selection run = recorded_range(analysis->trace);
    RAISE(run.from_ns, analysis->all_started_ns);
    for (int part = 0; part < RANGE_PARTS; part++)
        chooser->thinnings[part] =
            thinning_for(analysis, part, totals.counts[part], totals.ns[part],
                         selected_ns(part == IN_RANGE ? &analysis->options.selection : &run,
                                     run.from_ns, run.to_ns));
}

static struct blamed_wait blamed(const struct analysis *analysis, call_id id, int64_t counted_ns)
{
    const struct traced_call *call = call_at(analysis, id);
    return (struct blamed_wait){wait_end_ns(call),
                                call->end_ns,
                                id,
                                call->cause,
                                wait_begin_ns(analysis, call),
                                counted_ns,
                                call_site_of(analysis, id),
                                call->cause_site,
                                wait_of(analysis, id)};
}

static struct dealer *row_of(struct chooser *chooser, enum wait_kind kind, uint32_t call_site,
                             uint32_t cause_site, bool *is_new)
{
    return memo_at(&chooser->rows, kind, call_site, cause_site, 0, is_new);
}

/* A row's first is blamed in any case, but counts for little unless it stays the only one. */
static void add_short_wait(struct chooser *chooser, const struct thinning *thinning, call_id id,
                           int64_t counted_ns)
{
    const struct analysis *analysis = chooser->analysis;
    const struct traced_call *call = call_at(analysis, id);
    uint64_t into_slice_ns = (uint64_t)wait_end_ns(call) % thinning->period_ns;
    bool is_in_slice = into_slice_ns < thinning->slice_ns, is_new = false;
    int64_t weight =
        is_in_slice && into_slice_ns >= thinning->slice_ns / SLICE_PER_WARM_UP ? counted_ns : 0;
    if (counted_ns) {
        struct dealer *row =
            row_of(chooser, call->wait_kind, scoped_site_of(analysis, call)->call_site,
                   call->cause_site, &is_new);
        weight += is_new;
        row->ns += counted_ns;
        row->weight += weight;
        chooser->estimated_ns += counted_ns;
    }
    if (is_in_slice || is_new)
        *(struct blamed_wait *)list_push(&chooser->short_waits) = blamed(analysis, id, weight);
}

static void choose_on_thread(struct chooser *chooser, uint32_t thread)
{
    const struct analysis *analysis = chooser->analysis;
    uint32_t rank = analysis->trace->threads.items[thread].rank;
    struct selection run = selected_run(analysis, rank);
    bool counts = selects_rank(&run, rank) && !analysis->threads[thread].listens, is_new;
    for (call_id id = first_call(thread); id < end_call(analysis, thread); id++) {
        const struct traced_call *call = call_at(analysis, id);
        int64_t begin_ns = wait_begin_ns(analysis, call), end_ns = wait_end_ns(call);
        show_pass(analysis, "choosing waits", id);
        if (end_ns <= begin_ns)
            continue;
        const struct thinning *thinning = &chooser->thinnings[range_part(analysis, call)];
        int64_t counted_ns = counts ? selected_ns(&run, begin_ns, end_ns) : 0;
        if (!thinning->period_ns || end_ns - begin_ns >= thinning->long_ns)
            *(struct blamed_wait *)sorted_push(chooser->chosen) = blamed(analysis, id, counted_ns);
        else
            add_short_wait(chooser, thinning, id, counted_ns);
    }
    LIST_EACH (struct blamed_wait, wait, &chooser->short_waits) {
        struct blamed_wait *chosen = memcpy(sorted_push(chooser->chosen), wait, sizeof *wait);
        if (wait->counted_ns)
            chosen->counted_ns =
                deal(row_of(chooser, wait->wait.kind, wait->call_site, wait->cause_site, &is_new),
                     wait->counted_ns);
    }
    chooser->short_waits.count = 0;
    memo_free(&chooser->rows);
}

int64_t choose_waits(const struct analysis *analysis, struct wait_totals totals,
                     struct sorted_list *chosen)
{
    struct chooser chooser = {analysis, .chosen = chosen,
                              .short_waits = LIST_OF(struct blamed_wait),
                              .rows = MEMO_OF(struct dealer)};
    find_thinnings(&chooser, totals);
    EACH_OWN_THREAD (thread, analysis)
        choose_on_thread(&chooser, thread);
    list_free(&chooser.short_waits);
    sum_everywhere(&chooser.estimated_ns, 1, sizeof chooser.estimated_ns, NULL);
    return chooser.estimated_ns;
}
