/* Passes the selected events, calls and messages of all workers through the first. */
#include "analysis/replay.h"

#include "lists/gathered.h"

struct kept_event {
    int64_t thread, number;
    int64_t transfers; /* -1 for a sample, which has the span's two times */
    struct span span;
    struct sample sample;
};

struct sorted_list replay_list(void)
{
    return SORTED_LIST_OF(struct kept_event, 2);
}

/* Where clocks may yet be moved, it is not known which times are selected. */
struct replay_recorder replay_recorder_for(const struct analysis *analysis)
{
    return (struct replay_recorder){analysis, .kept = has_several_clocks(analysis->trace)
                                                          ? (struct selection)SELECT_EVERYTHING
                                                          : analysis->options.selection};
}

void replay_begin_thread(struct replay_recorder *recorder, uint32_t thread)
{
    const struct analysis *analysis = recorder->analysis;
    recorder->is_on =
        analysis->options.with_events &&
        selects_rank(&analysis->options.selection, analysis->trace->threads.items[thread].rank);
    recorder->thread = thread;
    recorder->transfers = 0;
    recorder->last_call_end_ns = INT64_MIN;
}

void replay_keep_record(struct replay_recorder *recorder, const struct record *record)
{
    enum record_type type = record->type;
    recorder->transfers += type == RECORD_SEND || type == RECORD_SEND_POSTED ||
                           type == RECORD_RECEIVE || type == RECORD_RECEIVE_DONE ||
                           type == RECORD_COLLECTIVE_DONE || type == RECORD_TRANSFER;
}

static struct kept_event *keep(struct replay_recorder *recorder, const struct span *span,
                               int64_t transfers)
{
    if (!selection_touches(&recorder->kept, span->begin_ns, span->end_ns))
        return NULL;
    struct kept_event *kept = sorted_push(recorder->analysis->events);
    *kept = (struct kept_event){recorder->thread, recorder->count++, transfers, .span = *span};
    return kept;
}

void replay_keep_span(struct replay_recorder *recorder, const struct span *span)
{
    keep(recorder, span, recorder->transfers);
    recorder->transfers = 0;
    if (span->region == TRACE_NONE ||
        region_is_mpi(&recorder->analysis->trace->regions.items[span->region]))
        recorder->last_call_end_ns = span->end_ns;
}

void replay_keep_sample(struct replay_recorder *recorder, const struct sample *sample)
{
    struct span times = {.begin_ns = sample->end_ns - sample->ns, .end_ns = sample->end_ns};
    RAISE(times.begin_ns, recorder->last_call_end_ns);
    struct kept_event *kept = keep(recorder, &times, -1);
    if (kept)
        kept->sample = *sample;
}

void analysis_replay(const struct analysis *analysis, const struct replay_visitor *visitor)
{
    GATHERED_EACH (struct kept_event, kept, analysis->events, "writing") {
        int64_t shift_ns = analysis->threads[kept->thread].late_shift_ns;
        struct span span = kept->span;
        struct sample sample = kept->sample;
        span.begin_ns += shift_ns;
        sample.end_ns = span.end_ns += shift_ns;
        span.file = file_named(analysis->trace, span.file_name);
        if (!selection_touches(&analysis->options.selection, span.begin_ns, span.end_ns))
            continue;
        if (kept->transfers >= 0 &&
            !visitor->span(visitor->context, kept->thread, &span, kept->transfers))
            break;
        if (kept->transfers < 0 && visitor->sample)
            visitor->sample(visitor->context, kept->thread, &sample, span.begin_ns);
    }
}

struct listed_call {
    call_id id;
    struct wait wait;
    bool partner_unknown;
};

static void list_calls(const struct analysis *analysis, uint32_t thread, unsigned traits,
                       struct sorted_list *calls)
{
    const struct selection *selection = &analysis->options.selection;
    call_id first = call_after(analysis, thread, selection->from_ns);
    while (first > first_call(thread) && call_at(analysis, first - 1)->end_ns >= selection->from_ns)
        first--;
    for (call_id id = first, end = call_after(analysis, thread, selection->to_ns); id < end; id++) {
        const struct traced_call *call = call_at(analysis, id);
        if (call->wait_kind != WAIT_NONE || call->partner_unknown ||
            has_trait(analysis, call, traits))
            *(struct listed_call *)sorted_push(calls) =
                (struct listed_call){id, wait_of(analysis, id), call->partner_unknown};
    }
}

void analysis_each_call(const struct analysis *analysis, unsigned traits,
                        void (*visit)(void *context, const struct wait *wait, bool partner_unknown),
                        void *context)
{
    struct sorted_list calls = SORTED_LIST_OF(struct listed_call, 1);
    EACH_OWN_THREAD (thread, analysis)
        if (selects_rank(&analysis->options.selection, analysis->trace->threads.items[thread].rank))
            list_calls(analysis, thread, traits, &calls);
    GATHERED_EACH (struct listed_call, call, &calls, "listing waits")
        visit(context, &call->wait, call->partner_unknown);
    sorted_free(&calls);
}

struct arrived_message {
    int64_t thread, end_ns, sender, order;
    struct message message;
};

struct message_listing {
    const struct selection *selection;
    struct sorted_list messages;
};

static void list_message(void *context, const struct message *message)
{
    struct message_listing *listing = context;
    const struct selection *selection = listing->selection;
    if (message->recv.thread != TRACE_NONE &&
        selection_touches(selection, message->send.begin_ns, message->arrival_ns) &&
        (selects_rank(selection, message->send.rank) ||
         selects_rank(selection, message->recv.rank)))
        *(struct arrived_message *)sorted_push(&listing->messages) =
            (struct arrived_message){message->recv.thread, message->recv.end_ns, message->send.rank,
                                     message->order, *message};
}

void analysis_each_message(const struct analysis *analysis,
                           void (*visit)(void *context, const struct message *message),
                           void *context)
{
    struct message_listing listing = {&analysis->options.selection,
                                      SORTED_LIST_OF(struct arrived_message, 4)};
    analysis_each_own_message(analysis, list_message, &listing);
    GATHERED_EACH (struct arrived_message, arrived, &listing.messages, "listing messages")
        visit(context, &arrived->message);
    sorted_free(&listing.messages);
}
