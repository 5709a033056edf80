/* The critical path: from the thread that ends last, back through time, changing at each wait to
 * the thread that was waited for. */
#include "analysis/model.h"

struct stretch_key stretch_before(const struct analysis *analysis, uint32_t thread, uint32_t call)
{
    return (struct stretch_key){
        call > analysis->first_calls[thread] ? call_site_of(analysis, call - 1) : EDGE_SITE,
        call < analysis->first_calls[thread + 1] ? call_site_of(analysis, call) : EDGE_SITE};
}

struct path_walk {
    const struct analysis *analysis;
    void (*visit)(void *context, const struct path_segment *segment, struct stretch_key stretch);
    void *context;
    uint32_t thread;
    int64_t now_ns;
};

static int64_t first_ns(const struct path_walk *walk)
{
    const struct analysis *analysis = walk->analysis;
    return selected_run(analysis, analysis->trace->threads.items[walk->thread].rank).from_ns;
}

static void step_back(struct path_walk *walk, int64_t to_ns, struct stretch_key stretch)
{
    int64_t from_ns = first_ns(walk);
    struct path_segment segment = {walk->thread, to_ns > from_ns ? to_ns : from_ns, walk->now_ns};
    if (segment.begin_ns >= segment.end_ns)
        return;
    walk->visit(walk->context, &segment, stretch);
    walk->now_ns = segment.begin_ns;
}

static void start_at_last_thread(struct path_walk *walk)
{
    const struct analysis *analysis = walk->analysis;
    for (uint32_t index = 0; index < analysis->trace->threads.count; index++) {
        const struct trace_thread *thread = &analysis->trace->threads.items[index];
        int64_t to_ns = selected_run(analysis, thread->rank).to_ns;
        int64_t end_ns = thread->end_ns < to_ns ? thread->end_ns : to_ns;
        if (thread_counts(analysis, index) && !analysis->roles[index].listens &&
            thread->begin_ns < end_ns && end_ns > walk->now_ns) {
            walk->thread = index;
            walk->now_ns = end_ns;
        }
    }
}

void walk_critical_path(const struct analysis *analysis,
                        void (*visit)(void *context, const struct path_segment *segment,
                                      struct stretch_key stretch),
                        void *context)
{
    const struct trace *trace = analysis->trace;
    struct path_walk walk = {analysis, visit, context, .now_ns = INT64_MIN};
    start_at_last_thread(&walk);
    /* The walk never returns to a call that it has passed, so wrong clocks cannot make it circle.
     */
    uint32_t *passed = allocate(trace->threads.count, sizeof *passed);
    memcpy(passed, analysis->first_calls + 1, trace->threads.count * sizeof *passed);
    while (walk.now_ns > first_ns(&walk)) {
        uint32_t *next = &passed[walk.thread];
        struct stretch_key code = stretch_before(analysis, walk.thread, *next);
        if (*next == analysis->first_calls[walk.thread]) {
            step_back(&walk, trace->threads.items[walk.thread].begin_ns, code);
            break;
        }
        const struct traced_call *call = &analysis->calls.items[--*next];
        step_back(&walk, call->end_ns, code);
        if (call->begin_ns >= walk.now_ns)
            continue;
        if (call->scoped_site == GAP_SCOPED_SITE) {
            walk.now_ns = call->begin_ns;
            continue;
        }
        uint32_t late =
            call->wait_kind == WAIT_NONE ? TRACE_NONE : thread_of(analysis, call->cause);
        /* A wait that was still going on did not hold up a call that was descheduled. */
        if (call->is_prolonged && wait_end_ns(analysis, call) > walk.now_ns)
            late = TRACE_NONE;
        uint32_t resume = call->cause + call->is_prolonged;
        bool changes = late != TRACE_NONE && resume <= passed[late];
        step_back(&walk, changes ? wait_end_ns(analysis, call) : call->begin_ns,
                  (struct stretch_key){code.from, TRACE_NONE});
        if (changes) {
            walk.thread = late;
            passed[late] = resume;
        }
    }
    free(passed);
}

struct joiner {
    void (*visit)(void *context, const struct path_segment *segment);
    void *context;
    struct path_segment pending;
};

static void emit_pending(const struct joiner *joiner)
{
    if (joiner->pending.thread != TRACE_NONE)
        joiner->visit(joiner->context, &joiner->pending);
}

static void join_segment(void *context, const struct path_segment *segment,
                         struct stretch_key stretch)
{
    struct joiner *joiner = context;
    if (joiner->pending.thread == segment->thread && joiner->pending.begin_ns == segment->end_ns) {
        joiner->pending.begin_ns = segment->begin_ns;
        return;
    }
    emit_pending(joiner);
    joiner->pending = *segment;
}

void analysis_each_path_segment(const struct analysis *analysis,
                                void (*visit)(void *context, const struct path_segment *segment),
                                void *context)
{
    struct joiner joiner = {visit, context, {.thread = TRACE_NONE}};
    walk_critical_path(analysis, join_segment, &joiner);
    emit_pending(&joiner);
}
