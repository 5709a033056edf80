/* Looking at a worker's own calls. */
#include "analysis/model.h"
#include "machine/findings.h"
#include "workers/workers.h"

enum { CALLS_PER_PROGRESS = 1 << 14 };

bool thread_counts(const struct analysis *analysis, uint32_t index)
{
    const struct trace_thread *thread = &analysis->trace->threads.items[index];
    if (analysis->threads[index].call_count || thread->number)
        return analysis->threads[index].call_count;
    for (uint32_t i = 1; i < analysis->trace->ranks.items[thread->rank].thread_count; i++)
        if (analysis->threads[index + i].call_count)
            return false;
    return thread->begin_ns < thread->end_ns;
}

bool has_unseen_preemptions(const struct analysis *analysis, uint32_t index)
{
    const struct trace_thread *thread = &analysis->trace->threads.items[index];
    const struct rank_usage *usage = &analysis->trace->ranks.items[thread->rank].usage;
    return (!thread->is_sampled || usage->unfollowed_ns) && was_descheduled(usage);
}

call_id call_after(const struct analysis *analysis, uint32_t thread, int64_t ns)
{
    uint64_t first = analysis->threads[thread].first_index;
    uint64_t end = first + analysis->threads[thread].call_count;
    return first_call(thread) + (call_id)(list_search(analysis->calls, first, end, ns) - first);
}

struct call_ref ref_of(const struct analysis *analysis, call_id id)
{
    const struct traced_call *call = call_at(analysis, id);
    return (struct call_ref){id, call->begin_ns, call->end_ns,
                             analysis->call_sites.items[scoped_site_of(analysis, call)->call_site]};
}

struct call_view view_of(const struct analysis *analysis, const struct call_ref *call)
{
    return (struct call_view){thread_of(call->id), rank_of_call(analysis, call->id), call->at,
                              call->begin_ns, call->end_ns};
}

void set_wait(struct analysis *analysis, call_id id, enum wait_kind kind,
              const struct call_ref *cause)
{
    struct traced_call *call = change_call(analysis, id);
    bool is_new;
    call->wait_kind = kind;
    call->waited_ns = call->prolonged_ns = 0;
    if (kind == WAIT_NONE)
        return;
    call->cause = cause->id;
    call->cause_site = *(uint32_t *)memo_at(&analysis->call_site_numbers, cause->at.region,
                                            cause->at.site, 0, 0, &is_new);
    call->waited_ns = call->cause_after_ns = cause->begin_ns - call->begin_ns;
    call->cause_length_ns = cause->end_ns - cause->begin_ns;
    LOWER(call->waited_ns, call->end_ns - call->begin_ns);
}

struct wait wait_of(const struct analysis *analysis, call_id id)
{
    const struct traced_call *call = call_at(analysis, id);
    int64_t cause_ns = call->begin_ns + call->cause_after_ns;
    struct call_ref own = ref_of(analysis, id);
    struct call_ref cause = {call->cause, cause_ns, cause_ns + call->cause_length_ns,
                             analysis->call_sites.items[call->cause_site]};
    return (struct wait){call->wait_kind, wait_end_ns(call), view_of(analysis, &own),
                         view_of(analysis, call->wait_kind == WAIT_NONE ? &own : &cause)};
}

void show_pass(const struct analysis *analysis, const char *activity, call_id call)
{
    if (call % CALLS_PER_PROGRESS == 0)
        workers_show_progress(activity, index_of_call(analysis, call), analysis->calls->count);
}

struct index_range analysis_own_threads(const struct analysis *analysis)
{
    return analysis->own_threads;
}

struct thread_part analysis_thread_part(const struct analysis *analysis, uint32_t thread)
{
    struct selection run = selected_run(analysis, analysis->trace->threads.items[thread].rank);
    return (struct thread_part){run.from_ns,
                                thread_counts(analysis, thread) ? run.to_ns : INT64_MIN,
                                analysis->all_started_ns, analysis->threads[thread].listens};
}
