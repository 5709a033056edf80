/* The start and the end of the job. Start-up measures the launcher and not the program, so it is
 * left out. A rank that reaches MPI_Finalize idles until the last one does, and there the job ends.
 */
#include "analysis/model.h"
#include "workers/sums.h"

/* Some tracers stop recording as MPI_Finalize begins. */
static void lengthen(struct analysis *analysis, call_id id, int64_t end_ns)
{
    struct traced_call *call = change_call(analysis, id);
    struct trace_thread *thread = &analysis->trace->threads.items[thread_of(id)];
    const struct selection *selection = &analysis->options.selection;
    if (end_ns <= call->end_ns || id + 1 != end_call(analysis, thread_of(id)) ||
        end_ns - thread->begin_ns > most_ns_per_thread(analysis))
        return;
    if (selects_rank(selection, thread->rank))
        for (uint32_t scope = scoped_site_of(analysis, call)->scope; scope != OUTERMOST_SCOPE;
             scope = analysis->scopes.items[scope].parent)
            analysis->scopes.items[scope].elapsed_ns +=
                selected_ns(selection, thread->end_ns, end_ns);
    call->end_ns = end_ns;
    RAISE(thread->end_ns, end_ns);
}

static void keep_later(void *sum, const void *part)
{
    struct call_ref *last = sum;
    const struct call_ref *call = part;
    if ((ORDER(call->begin_ns, last->begin_ns) ?: ORDER(last->id, call->id)) > 0)
        *last = *call;
}

/* It begins at the end of time unless every rank's MPI_Finalize is in the archive, and returned. */
static struct call_ref last_finalize(const struct analysis *analysis)
{
    struct call_ref last = {NO_CALL, .begin_ns = INT64_MIN};
    for (uint32_t rank = analysis->own_ranks.first; rank < analysis->own_ranks.end; rank++) {
        call_id id = analysis->edges[rank].finalize;
        struct call_ref call = id == NO_CALL || call_at(analysis, id)->partner_unknown
                                   ? (struct call_ref){NO_CALL, .begin_ns = INT64_MAX}
                                   : ref_of(analysis, id);
        keep_later(&last, &call);
    }
    sum_everywhere(&last, 1, sizeof last, keep_later);
    return last;
}

void find_edges(struct analysis *analysis)
{
    size_t rank_count = analysis->trace->ranks.count;
    struct call_ref last = last_finalize(analysis);
    analysis->all_finished_ns = last.begin_ns;
    for (uint32_t rank = analysis->own_ranks.first; rank < analysis->own_ranks.end; rank++) {
        struct rank_edges *edges = &analysis->edges[rank];
        edges->started_ns =
            edges->init == NO_CALL ? INT64_MIN : call_at(analysis, edges->init)->end_ns;
        if (last.id == NO_CALL) {
            mark_partner_unknown(analysis, edges->finalize);
        } else if (call_at(analysis, edges->finalize)->begin_ns < last.begin_ns) {
            lengthen(analysis, edges->finalize, last.begin_ns);
            set_wait(analysis, edges->finalize, WAIT_FINALIZE, &last);
        }
    }
    share_parts(analysis->edges, rank_count, sizeof *analysis->edges, analysis->own_ranks.first,
                analysis->own_ranks.end);
    analysis->all_started_ns = INT64_MIN;
    for (size_t rank = 0; rank < rank_count; rank++)
        RAISE(analysis->all_started_ns, analysis->edges[rank].started_ns);
}

struct selection selected_run(const struct analysis *analysis, uint32_t rank)
{
    struct selection run = analysis->options.selection;
    RAISE(run.from_ns, analysis->edges[rank].started_ns);
    LOWER(run.to_ns, analysis->all_finished_ns);
    return run;
}
