/* The start and the end of the job. Start-up measures the launcher and not the program, so it is
 * left out. A rank that reaches MPI_Finalize idles until the last one does, and there the job ends.
 */
#include "analysis/model.h"

/* Some tracers stop recording as MPI_Finalize begins. */
static void lengthen(struct analysis *analysis, uint32_t index, int64_t end_ns)
{
    struct traced_call *call = &analysis->calls.items[index];
    uint32_t number = thread_of(analysis, index);
    struct trace_thread *thread = &analysis->trace->threads.items[number];
    const struct selection *selection = &analysis->options.selection;
    if (end_ns <= call->end_ns || index + 1 != analysis->first_calls[number + 1] ||
        end_ns - thread->begin_ns > most_ns_per_thread(analysis))
        return;
    if (selects_rank(selection, thread->rank))
        for (uint32_t scope = scoped_site_of(analysis, index)->scope; scope != OUTERMOST_SCOPE;
             scope = analysis->scopes.items[scope].parent)
            analysis->scopes.items[scope].elapsed_ns +=
                selected_ns(selection, thread->end_ns, end_ns);
    call->end_ns = end_ns;
    RAISE(thread->end_ns, end_ns);
}

/* TRACE_NONE unless every rank's MPI_Finalize is in the archive, and returned. */
static uint32_t last_finalize(const struct analysis *analysis)
{
    const struct traced_call *calls = analysis->calls.items;
    uint32_t last = analysis->edges[0].finalize;
    for (size_t rank = 0; rank < analysis->trace->ranks.count; rank++) {
        uint32_t call = analysis->edges[rank].finalize;
        if (call == TRACE_NONE || calls[call].partner_unknown)
            return TRACE_NONE;
        last = calls[call].begin_ns > calls[last].begin_ns ? call : last;
    }
    return last;
}

void find_edges(struct analysis *analysis)
{
    struct traced_call *calls = analysis->calls.items;
    uint32_t last = last_finalize(analysis);
    analysis->all_started_ns = INT64_MIN;
    analysis->all_finished_ns = last == TRACE_NONE ? INT64_MAX : calls[last].begin_ns;
    for (size_t rank = 0; rank < analysis->trace->ranks.count; rank++) {
        struct rank_edges edges = analysis->edges[rank];
        if (edges.init != TRACE_NONE)
            RAISE(analysis->all_started_ns, calls[edges.init].end_ns);
        if (last == TRACE_NONE) {
            mark_partner_unknown(analysis, edges.finalize);
        } else if (calls[edges.finalize].begin_ns < analysis->all_finished_ns) {
            lengthen(analysis, edges.finalize, analysis->all_finished_ns);
            calls[edges.finalize].wait_kind = WAIT_FINALIZE;
            calls[edges.finalize].cause = last;
        }
    }
}

struct selection selected_run(const struct analysis *analysis, uint32_t rank)
{
    struct selection run = analysis->options.selection;
    uint32_t init = analysis->edges[rank].init;
    if (init != TRACE_NONE)
        RAISE(run.from_ns, analysis->calls.items[init].end_ns);
    LOWER(run.to_ns, analysis->all_finished_ns);
    return run;
}
