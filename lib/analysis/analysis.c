/* Runs the steps, gives each call its one wait, and shows the results. */
#include "analysis/polling.h"
#include "machine/findings.h"

const struct wait_name wait_names[WAIT_KIND_COUNT] = {
    [WAIT_NONE] = {"none", "no wait"},
    [WAIT_LATE_SENDER] = {"late_sender", "late sender"},
    [WAIT_LATE_RECEIVER] = {"late_receiver", "late receiver"},
    [WAIT_BARRIER] = {"barrier", "barrier"},
    [WAIT_ALL_TO_ALL] = {"all_to_all", "all-to-all"},
    [WAIT_LATE_ROOT] = {"late_root", "late root"},
    [WAIT_EARLY_ROOT] = {"early_root", "early root"},
    [WAIT_SCAN] = {"scan", "scan"},
    [WAIT_ONE_SIDED] = {"one_sided", "one-sided"},
    [WAIT_FILE] = {"file", "collective I/O"},
    [WAIT_FINALIZE] = {"finalize", "idle at the end"},
    [WAIT_UNCLASSIFIED] = {"unclassified", "unclassified"},
};

bool thread_counts(const struct analysis *analysis, uint32_t index)
{
    const struct trace_thread *thread = &analysis->trace->threads.items[index];
    const uint32_t *first_calls = analysis->first_calls + index;
    return first_calls[0] < first_calls[1] ||
           (!thread->number && thread->begin_ns < thread->end_ns &&
            first_calls[0] == first_calls[analysis->trace->ranks.items[thread->rank].thread_count]);
}

bool has_unseen_preemptions(const struct analysis *analysis, uint32_t index)
{
    const struct trace_thread *thread = &analysis->trace->threads.items[index];
    const struct rank_usage *usage = &analysis->trace->ranks.items[thread->rank].usage;
    return (!thread->is_sampled || usage->unfollowed_ns) && was_descheduled(usage);
}

uint32_t thread_of(const struct analysis *analysis, uint32_t call)
{
    uint32_t low = 0;
    for (uint32_t count = analysis->trace->threads.count; count > 1; count -= count / 2)
        low += analysis->first_calls[low + count / 2] <= call ? count / 2 : 0;
    return low;
}

uint32_t call_after(const struct analysis *analysis, uint32_t thread, int64_t ns)
{
    uint32_t low = analysis->first_calls[thread], high = analysis->first_calls[thread + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (analysis->calls.items[middle].begin_ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct call_view view_of(const struct analysis *analysis, uint32_t call)
{
    uint32_t thread = thread_of(analysis, call);
    return (struct call_view){thread, analysis->trace->threads.items[thread].rank,
                              analysis->call_sites.items[call_site_of(analysis, call)],
                              analysis->calls.items[call].begin_ns,
                              analysis->calls.items[call].end_ns};
}

struct wait wait_of(const struct analysis *analysis, uint32_t index)
{
    const struct traced_call *call = &analysis->calls.items[index];
    return (struct wait){call->wait_kind, wait_end_ns(analysis, call), view_of(analysis, index),
                         view_of(analysis, call->cause)};
}

static bool share_a_clock(const struct analysis *analysis, uint32_t call, uint32_t other)
{
    const struct trace_rank *ranks = analysis->trace->ranks.items;
    return ranks[view_of(analysis, call).rank].clock == ranks[view_of(analysis, other).rank].clock;
}

bool ended_before(const struct analysis *analysis, uint32_t waiter, uint32_t cause)
{
    const struct traced_call *calls = analysis->calls.items;
    return calls[waiter].end_ns < calls[cause].begin_ns && !calls[cause].is_resumed &&
           share_a_clock(analysis, waiter, cause);
}

/* A call that ended before its partner began did not wait for it, unless the clocks' error explains
 * the difference and that is small beside the call. */
static bool lasted_until(const struct analysis *analysis, uint32_t waiter, uint32_t cause)
{
    enum { CALL_PER_OVERSHOOT = 10 };
    const struct traced_call *call = &analysis->calls.items[waiter];
    int64_t overshoot_ns = analysis->calls.items[cause].begin_ns - call->end_ns;
    if (overshoot_ns <= 0)
        return true;
    if (overshoot_ns > analysis->caveats.clock_error_ns ||
        overshoot_ns > (call->end_ns - call->begin_ns) / CALL_PER_OVERSHOOT)
        return false;
    return !share_a_clock(analysis, waiter, cause);
}

/* Of several partners the last one counts, so overlapping waits count once. */
static void keep_latest_cause(void *context, enum wait_kind kind, uint32_t waiter, uint32_t cause,
                              bool is_certain)
{
    struct analysis *analysis = context;
    struct traced_call *calls = analysis->calls.items, *call = &calls[waiter];
    int64_t cause_ns = calls[cause].begin_ns;
    if (kind == WAIT_NONE || cause_ns <= call->begin_ns || call->end_ns == call->begin_ns ||
        !(is_certain || lasted_until(analysis, waiter, cause)))
        return;
    if (call->wait_kind != WAIT_NONE) {
        int64_t known_ns = calls[call->cause].begin_ns;
        if (cause_ns < known_ns || (cause_ns == known_ns && kind >= call->wait_kind))
            return;
    }
    call->wait_kind = kind;
    call->cause = cause;
}

/* A probe is taken to have found the next message that is received on its channel. If that was
 * sent after the probe ended, the one that it found is not in the archive. */
static void find_waits_in_probes(struct analysis *analysis)
{
    ARRAY_EACH (probe, &analysis->probes) {
        uint32_t send = probe->message == TRACE_NONE
                            ? TRACE_NONE
                            : analysis->messages.items[probe->message].send.posted;
        if (send != TRACE_NONE && lasted_until(analysis, probe->call, send))
            keep_latest_cause(analysis, WAIT_LATE_SENDER, probe->call, send, true);
        else
            mark_partner_unknown(analysis, probe->call);
    }
}

static struct analysis *load(struct trace *trace, const struct analysis_options *options,
                             struct error *error)
{
    struct analysis *analysis = allocate(1, sizeof *analysis);
    analysis->trace = trace;
    analysis->options = *options;
    analysis->first_calls = allocate(trace->threads.count + 1, sizeof *analysis->first_calls);
    analysis->prolonged = (struct map)MAP_OF(uint32_t, struct prolonged_wait);
    analysis->moments = allocate(trace->threads.count, sizeof *analysis->moments);
    analysis->context_count =
        trace->communicators.count + trace->reader->window_communicators.count;
    analysis->series = allocate(analysis->context_count, sizeof *analysis->series);
    analysis->parts = (struct memo)MEMO_OF(part_list);
    analysis->meetings = (struct map)MAP_OF(uint64_t[2], struct meeting);
    analysis->loop_scores = (struct map)MAP_OF(struct call_site, int64_t);
    analysis->roles = allocate(trace->threads.count, sizeof *analysis->roles);
    analysis->edges = allocate(trace->ranks.count, sizeof *analysis->edges);
    if (!load_ranks(analysis, error)) {
        analysis_free(analysis);
        return NULL;
    }
    drop_impossible_pairs(analysis);
    drop_impossible_collectives(analysis);
    return analysis;
}

struct analysis *analysis_run(struct trace *trace, const struct analysis_options *options,
                              struct error *error)
{
    struct analysis *analysis = load(trace, options, error);
    if (!analysis)
        return NULL;
    bool is_cut = options->selection.from_ns != INT64_MIN || options->selection.to_ns != INT64_MAX;
    /* Regions are cut to the selection as they are read, so that must be done by the new clocks. */
    if (align_clocks(analysis) && is_cut && analysis->scopes.count > 1) {
        struct caveats caveats = analysis->caveats;
        analysis_free(analysis);
        analysis = load(trace, options, error);
        if (!analysis)
            return NULL;
        analysis->caveats = caveats;
    }
    find_eager_sends(analysis);
    each_message_dependency(analysis, keep_latest_cause, analysis);
    find_waits_in_probes(analysis);
    each_collective_dependency(analysis, keep_latest_cause, analysis);
    each_one_sided_dependency(analysis, keep_latest_cause, analysis);
    each_meeting_dependency(analysis, keep_latest_cause, analysis);
    find_stalled_transfers(analysis);
    find_stalled_collectives(analysis);
    find_stalled_meetings(analysis);
    doubt_spins(analysis);
    find_edges(analysis);
    find_listeners(analysis);
    find_functions(analysis);
    find_thread_waits(analysis);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    for (size_t i = 0; i < analysis->context_count; i++)
        ARRAY_FREE(&analysis->series[i].operations);
    for (size_t i = 0; i < analysis->parts.map.count; i++)
        ARRAY_FREE((part_list *)map_value(&analysis->parts.map, i));
    memo_free(&analysis->parts);
    for (size_t i = 0; i < analysis->trace->threads.count; i++)
        ARRAY_FREE(&analysis->moments[i]);
    free(analysis->moments);
    free(analysis->functions);
    map_free(&analysis->prolonged);
    ARRAY_FREE(&analysis->send_sizes);
    free(analysis->series);
    free(analysis->first_calls);
    ARRAY_FREE(&analysis->calls);
    ARRAY_FREE(&analysis->call_sites);
    ARRAY_FREE(&analysis->scoped_sites);
    ARRAY_FREE(&analysis->scopes);
    ARRAY_FREE(&analysis->messages);
    ARRAY_FREE(&analysis->envelopes);
    ARRAY_FREE(&analysis->probes);
    ARRAY_FREE(&analysis->handshakes);
    ARRAY_FREE(&analysis->epochs);
    ARRAY_FREE(&analysis->meeting_parts);
    map_free(&analysis->meetings);
    ARRAY_FREE(&analysis->spins);
    map_free(&analysis->loop_scores);
    free(analysis->roles);
    free(analysis->edges);
    free(analysis);
}

const struct caveats *analysis_caveats(const struct analysis *analysis)
{
    return &analysis->caveats;
}

size_t analysis_message_count(const struct analysis *analysis)
{
    return analysis->envelopes.count;
}

bool analysis_message(const struct analysis *analysis, size_t number, struct message *message)
{
    const struct pair *pair = &analysis->messages.items[number];
    const struct message_envelope *envelope = &analysis->envelopes.items[number];
    if (pair->send.posted == TRACE_NONE)
        return false;
    struct call_view send = view_of(analysis, pair->send.posted);
    struct call_view missing = {
        TRACE_NONE, pair->receive.done, {.region = TRACE_NONE}, send.begin_ns, send.begin_ns};
    *message = (struct message){
        .send = send,
        .posted = is_paired(pair) ? view_of(analysis, pair->receive.posted) : missing,
        .recv = is_paired(pair) ? view_of(analysis, pair->receive.done) : missing,
        .communicator = envelope->communicator,
        .tag = envelope->tag,
        .bytes = envelope->bytes};
    message->arrival_ns =
        message->recv.end_ns > send.begin_ns ? message->recv.end_ns : send.begin_ns;
    return true;
}

void analysis_each_message(const struct analysis *analysis,
                           void (*visit)(void *context, const struct message *message),
                           void *context)
{
    struct message message;
    for (size_t number = 0; number < analysis->envelopes.count; number++)
        if (analysis_message(analysis, number, &message) && message.recv.thread != TRACE_NONE)
            visit(context, &message);
}

struct thread_part analysis_thread_part(const struct analysis *analysis, uint32_t thread)
{
    struct selection run = selected_run(analysis, analysis->trace->threads.items[thread].rank);
    return (struct thread_part){run.from_ns,
                                thread_counts(analysis, thread) ? run.to_ns : INT64_MIN,
                                analysis->all_started_ns, analysis->roles[thread].listens};
}

void analysis_each_call(const struct analysis *analysis, uint32_t thread,
                        void (*visit)(void *context, const struct wait *wait, bool partner_unknown),
                        void *context)
{
    for (uint32_t i = analysis->first_calls[thread]; i < analysis->first_calls[thread + 1]; i++) {
        const struct traced_call *call = &analysis->calls.items[i];
        if (call->scoped_site == GAP_SCOPED_SITE ||
            !selection_touches(&analysis->options.selection, call->begin_ns, call->end_ns))
            continue;
        struct wait wait =
            call->wait_kind != WAIT_NONE
                ? wait_of(analysis, i)
                : (struct wait){WAIT_NONE, call->begin_ns, .call = view_of(analysis, i)};
        visit(context, &wait, call->partner_unknown);
    }
}
