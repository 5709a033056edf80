/* The critical path: from the thread that ends last, back through time, changing at each wait to
 * the thread that was waited for.
 *
 * It may change threads at every message, so following it from worker to worker would take as many
 * rounds. Instead all waits pass the first worker, the latest first. That cuts the path into legs,
 * and mails each to its thread. */
#include "analysis/critical_path.h"

#include "lists/gathered.h"
#include "workers/workers.h"

struct path_wait {
    int64_t minus_end_ns, minus_call;
    int64_t begin_ns;
    call_id resume; /* the path goes on before this call of the late thread */
    int64_t is_prolonged;
};

struct thread_on_path {
    call_id passed; /* the path never returns to it, so wrong clocks cannot make the path circle */
    struct path_wait last_seen;
};

struct path_walk {
    const struct analysis *analysis;
    struct sorted_list *legs;
    struct thread_on_path *threads;
    uint32_t thread;
    int64_t now_ns, first_ns; /* the latter is where the thread's run begins */
};

static void list_waits(const struct analysis *analysis, struct sorted_list *waits)
{
    const struct selection *selection = &analysis->options.selection;
    EACH_OWN_THREAD (thread, analysis)
        for (call_id id = call_after(analysis, thread, selection->to_ns);
             id-- > first_call(thread);) {
            const struct traced_call *call = call_at(analysis, id);
            bool is_prolonged = call->prolonged_ns;
            if (call->end_ns < selection->from_ns)
                break;
            if (call->waited_ns)
                *(struct path_wait *)sorted_push(waits) =
                    (struct path_wait){-wait_end_ns(call), -id, call->begin_ns,
                                       call->cause + is_prolonged, is_prolonged};
        }
}

static void go_to_thread(struct path_walk *walk, uint32_t index)
{
    const struct trace_thread *thread = &walk->analysis->trace->threads.items[index];
    walk->thread = index;
    walk->first_ns = selected_run(walk->analysis, thread->rank).from_ns;
    RAISE(walk->first_ns, thread->begin_ns);
}

static void start_at_last_thread(struct path_walk *walk)
{
    const struct analysis *analysis = walk->analysis;
    for (uint32_t index = 0; index < analysis->trace->threads.count; index++) {
        const struct trace_thread *thread = &analysis->trace->threads.items[index];
        int64_t end_ns = selected_run(analysis, thread->rank).to_ns;
        LOWER(end_ns, thread->end_ns);
        walk->threads[index] =
            (struct thread_on_path){end_call(analysis, index), {.begin_ns = INT64_MAX}};
        if (thread_counts(analysis, index) && !analysis->threads[index].listens &&
            thread->begin_ns < end_ns && end_ns > walk->now_ns) {
            go_to_thread(walk, index);
            walk->now_ns = end_ns;
        }
    }
}

static void step_back(struct path_walk *walk, int64_t to_ns)
{
    RAISE(to_ns, walk->first_ns);
    if (to_ns >= walk->now_ns)
        return;
    *(struct path_leg *)sorted_push(walk->legs) =
        (struct path_leg){first_call(walk->thread), -walk->now_ns, to_ns};
    walk->now_ns = to_ns;
}

/* Only a thread's last seen wait can lie ahead on the path: one that was going on when the path
 * came to the thread, or the one that has just been seen. */
static void follow_seen_waits(struct path_walk *walk)
{
    while (walk->now_ns > walk->first_ns) {
        struct thread_on_path *own = &walk->threads[walk->thread];
        const struct path_wait *wait = &own->last_seen;
        if (wait->begin_ns >= walk->now_ns || -wait->minus_call >= own->passed)
            return;
        own->passed = -wait->minus_call;
        uint32_t late = thread_of(wait->resume);
        /* A wait that was still going on did not hold up a call that was descheduled. */
        if (wait->resume > walk->threads[late].passed ||
            (wait->is_prolonged && -wait->minus_end_ns > walk->now_ns))
            return;
        step_back(walk, -wait->minus_end_ns);
        if (-wait->minus_end_ns < walk->first_ns)
            return;
        walk->threads[late].passed = wait->resume;
        go_to_thread(walk, late);
    }
}

struct sorted_list find_critical_path(const struct analysis *analysis)
{
    struct sorted_list waits = SORTED_LIST_OF(struct path_wait, 2);
    struct sorted_list legs = ANALYSIS_MAIL(analysis, struct path_leg, 2);
    struct path_walk walk = {analysis, &legs, .now_ns = INT64_MIN, .first_ns = INT64_MIN};
    list_waits(analysis, &waits);
    if (is_first_worker()) {
        walk.threads = allocate(analysis->trace->threads.count, sizeof *walk.threads);
        start_at_last_thread(&walk);
    }
    GATHERED_EACH (struct path_wait, wait, &waits, "following the critical path") {
        if (walk.now_ns <= walk.first_ns)
            break;
        walk.threads[thread_of(-wait->minus_call)].last_seen = *wait;
        follow_seen_waits(&walk);
    }
    step_back(&walk, INT64_MIN);
    free(walk.threads);
    sorted_free(&waits);
    sorted_deliver(&legs);
    return legs;
}

/* A piece of a leg between gaps. */
struct path_piece {
    int64_t minus_end_ns, begin_ns, thread;
};

static void add_piece(struct sorted_list *pieces, uint32_t thread, int64_t begin_ns, int64_t end_ns)
{
    if (begin_ns < end_ns)
        *(struct path_piece *)sorted_push(pieces) = (struct path_piece){-end_ns, begin_ns, thread};
}

void analysis_each_path_segment(const struct analysis *analysis,
                                void (*visit)(void *context, const struct path_segment *segment),
                                void *context)
{
    struct sorted_list legs = find_critical_path(analysis);
    struct sorted_list pieces = SORTED_LIST_OF(struct path_piece, 1);
    SORTED_EACH (struct path_leg, leg, &legs, NULL) {
        uint32_t thread = thread_of(leg->address);
        int64_t end_ns = -leg->minus_end_ns;
        for (call_id id = call_after(analysis, thread, end_ns);
             id-- > leg->address && call_at(analysis, id)->end_ns > leg->begin_ns;)
            if (call_at(analysis, id)->scoped_site == GAP_SCOPED_SITE) {
                add_piece(&pieces, thread, call_at(analysis, id)->end_ns, end_ns);
                end_ns = call_at(analysis, id)->begin_ns;
            }
        add_piece(&pieces, thread, leg->begin_ns, end_ns);
    }
    GATHERED_EACH (struct path_piece, piece, &pieces, NULL)
        visit(context,
              &(struct path_segment){piece->thread, piece->begin_ns, -piece->minus_end_ns});
    sorted_free(&pieces);
    sorted_free(&legs);
}
