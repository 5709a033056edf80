#include "tools/export/export.h"

const char *kind_of_span(const struct trace *trace, const struct span *span)
{
    static const char *const names[] = {
        [CLASS_NOT_MPI] = "region",
        [CLASS_MARKER] = "marker",
        [CLASS_POINT_TO_POINT] = "point_to_point",
        [CLASS_COMPLETION] = "completion",
        [CLASS_COLLECTIVE] = "collective",
        [CLASS_ONE_SIDED] = "one_sided",
        [CLASS_FILE] = "file",
        [CLASS_OTHER] = "other_mpi",
    };
    return span->region == TRACE_NONE ? "gap" : names[trace->regions.items[span->region].kind];
}

struct span_visitor {
    const struct export_job *job;
    uint32_t thread;
    void (*visit)(void *context, uint32_t thread, const struct span *span);
    void *context;
};

static bool visit_if_selected(void *context, const struct span *span)
{
    const struct span_visitor *visitor = context;
    if (selection_touches(visitor->job->selection, span->begin_ns, span->end_ns))
        visitor->visit(visitor->context, visitor->thread, span);
    return !ferror(visitor->job->out);
}

static bool visit_replayed(void *context, uint32_t thread, const struct span *span,
                           int64_t transfers)
{
    (void)transfers;
    ((struct span_visitor *)context)->thread = thread;
    return visit_if_selected(context, span);
}

bool each_selected_span(const struct export_job *job,
                        void (*visit)(void *context, uint32_t thread, const struct span *span),
                        void *context, struct error *error)
{
    struct span_visitor visitor = {job, 0, visit, context};
    if (job->analysis) {
        analysis_replay(job->analysis,
                        &(struct replay_visitor){.span = visit_replayed, .context = &visitor});
        return true;
    }
    for (; visitor.thread < job->trace->threads.count; visitor.thread++)
        if (selects_rank(job->selection, job->trace->threads.items[visitor.thread].rank) &&
            !trace_read_spans(job->trace, visitor.thread, visit_if_selected, &visitor, error))
            return false;
    return true;
}

void free_texts(char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}
