#include "trace/outline.h"

#include "lists/gathered.h"
#include "lists/list.h"
#include "trace/reader.h"
#include "workers/workers.h"

enum { ENTERS = 1, LEAVES = 2, SPANS_PER_PROGRESS = 1 << 14 };

/* Its times are without the thread's shift, which may change. */
struct outlined_span {
    int64_t begin_ns, length_ns;
    uint64_t calls, step;
    uint32_t region, site;
    uint64_t edges; /* a span that holds no other has both */
};

struct outline_place {
    uint64_t first, count;
};

struct outlines {
    struct list spans;
    struct outline_place *places; /* by thread */
};

struct outliner {
    struct list *spans;
    int64_t shift_ns;
    const struct event_visitor *visitor;
    bool has_just_entered;
};

void trace_keep_outlines(struct trace *trace)
{
    trace->reader->outlines = allocate(1, sizeof(struct outlines));
    *trace->reader->outlines =
        (struct outlines){LIST_OF(struct outlined_span),
                          allocate(trace->threads.count, sizeof(struct outline_place))};
}

void outlines_free(struct outlines *outlines)
{
    if (!outlines)
        return;
    list_free(&outlines->spans);
    free(outlines->places);
    free(outlines);
}

static void add_span(struct outliner *outliner, const struct span *span, unsigned edges)
{
    *(struct outlined_span *)list_push(outliner->spans) =
        (struct outlined_span){span->begin_ns - outliner->shift_ns,
                               edges & LEAVES ? span->end_ns - span->begin_ns : 0,
                               span->calls,
                               span->step,
                               span->region,
                               span->site,
                               edges};
    outliner->has_just_entered = edges == ENTERS;
}

static void on_enter(void *context, const struct span *span)
{
    struct outliner *outliner = context;
    add_span(outliner, span, ENTERS);
    if (outliner->visitor->enter)
        outliner->visitor->enter(outliner->visitor->context, span);
}

static bool on_leave(void *context, const struct span *span)
{
    struct outliner *outliner = context;
    bool is_leaf = outliner->has_just_entered && span->region != TRACE_NONE;
    outliner->spans->count -= is_leaf;
    add_span(outliner, span, is_leaf ? ENTERS | LEAVES : LEAVES);
    return outliner->visitor->leave(outliner->visitor->context, span);
}

static void on_record(void *context, const struct record *record)
{
    const struct event_visitor *visitor = ((struct outliner *)context)->visitor;
    visitor->record(visitor->context, record);
}

static void on_sample(void *context, const struct sample *sample)
{
    const struct event_visitor *visitor = ((struct outliner *)context)->visitor;
    visitor->sample(visitor->context, sample);
}

bool read_and_outline(struct trace *trace, uint32_t thread, const struct event_visitor *visitor,
                      struct error *error)
{
    struct outlines *outlines = trace->reader->outlines;
    if (!outlines || outlines->places[thread].count)
        return read_events(trace, thread, visitor, error);
    struct outliner outliner = {&outlines->spans, trace->threads.items[thread].shift_ns, visitor,
                                false};
    uint64_t first = outlines->spans.count;
    if (!read_events(trace, thread,
                     &(struct event_visitor){on_enter, on_leave, visitor->record ? on_record : NULL,
                                             &outliner, visitor->sample ? on_sample : NULL},
                     error))
        return false;
    outlines->places[thread] = (struct outline_place){first, outlines->spans.count - first};
    return true;
}

bool read_outline(struct trace *trace, uint32_t thread, const struct event_visitor *visitor,
                  struct error *error)
{
    const struct outlines *outlines = trace->reader->outlines;
    if (!outlines || !outlines->places[thread].count)
        return read_and_outline(trace, thread, visitor, error);
    struct outline_place place = outlines->places[thread];
    struct span span = {0};
    for (uint64_t i = place.first; i < place.first + place.count; i++) {
        struct outlined_span kept = *(const struct outlined_span *)list_at(&outlines->spans, i);
        span.begin_ns = kept.begin_ns + trace->threads.items[thread].shift_ns;
        span.end_ns = span.begin_ns + kept.length_ns;
        span.calls = kept.calls;
        span.step = kept.step;
        span.region = kept.region;
        span.site = kept.site;
        if (i % SPANS_PER_PROGRESS == 0)
            workers_show_progress("finding steps", i, outlines->spans.count);
        if (kept.edges & ENTERS && visitor->enter)
            visitor->enter(visitor->context, &span);
        if (kept.edges & LEAVES && !visitor->leave(visitor->context, &span))
            return false;
    }
    return true;
}

struct sent_span {
    int64_t thread, index;
    struct outlined_span span;
};

static void list_outline(const struct outlines *outlines, uint32_t thread, struct sorted_list *sent)
{
    struct outline_place place = outlines->places[thread];
    for (uint64_t i = 0; i < place.count; i++)
        *(struct sent_span *)sorted_push(sent) = (struct sent_span){
            thread, (int64_t)i,
            *(const struct outlined_span *)list_at(&outlines->spans, place.first + i)};
}

void gather_outlines(struct trace *trace, const uint32_t *ranks, size_t count)
{
    struct outlines *outlines = trace->reader->outlines;
    struct sorted_list sent = SORTED_LIST_OF(struct sent_span, 2);
    if (!outlines)
        return;
    for (size_t i = 0; !is_first_worker() && i < count; i++) {
        const struct trace_rank *rank = &trace->ranks.items[ranks[i]];
        for (uint32_t k = 0; k < rank->thread_count; k++)
            list_outline(outlines, rank->first_thread + k, &sent);
    }
    GATHERED_EACH (struct sent_span, one, &sent, "finding steps") {
        struct outline_place *place = &outlines->places[one->thread];
        if (!one->index)
            *place = (struct outline_place){outlines->spans.count, 0};
        place->count++;
        *(struct outlined_span *)list_push(&outlines->spans) = one->span;
    }
    sorted_free(&sent);
}
