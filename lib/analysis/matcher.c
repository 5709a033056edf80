/* Pairs sends with receives, first in, first out on each channel. Both come to the receiver's
 * worker sorted by channel and then by the order of posting, so one pass over the two lists does
 * it. */
#include "analysis/dependencies.h"

/* Either end may be NULL. A probe comes as a receive, with the message that it found. */
typedef void pair_visitor(void *context, const struct end *send, const struct end *receive);

struct matcher {
    const struct analysis *analysis;
    pair_visitor *visit;
    void *context;
    struct list probes; /* since the last receive */
};

static int compare_channels(const struct end *a, const struct end *b)
{
    return ORDER(a->key[KEY_ADDRESS], b->key[KEY_ADDRESS])
               ?: ORDER(a->key[KEY_SERIES], b->key[KEY_SERIES]);
}

static void visit_aligned(const struct matcher *matcher, const struct end *send,
                          const struct end *receive)
{
    struct end copies[2];
    matcher->visit(matcher->context, aligned_end(matcher->analysis, send, &copies[0]),
                   aligned_end(matcher->analysis, receive, &copies[1]));
}

/* A probe is taken to have found the next message that is received on its channel. */
static void settle_probes(struct matcher *matcher, const struct end *send)
{
    LIST_EACH (struct end, probe, &matcher->probes)
        visit_aligned(matcher, send && !compare_channels(probe, send) ? send : NULL, probe);
    matcher->probes.count = 0;
}

static void each_pair(const struct analysis *analysis, pair_visitor *visit, void *context)
{
    struct matcher matcher = {analysis, visit, context, LIST_OF(struct end)};
    struct sorted_reader *sends = sorted_open(analysis->sends, "pairing messages");
    struct sorted_reader *receives = sorted_open(analysis->receives, NULL);
    for (;;) {
        const struct end *send = sorted_first(sends), *receive = sorted_first(receives);
        if (!send && !receive)
            break;
        int order = !send ? 1 : !receive ? -1 : compare_channels(send, receive);
        if (order >= 0 && receive->type == END_PROBE) {
            *(struct end *)list_push(&matcher.probes) = *receive;
            sorted_advance(receives);
            continue;
        }
        if (matcher.probes.count)
            settle_probes(&matcher, order ? NULL : send);
        visit_aligned(&matcher, order <= 0 ? send : NULL, order >= 0 ? receive : NULL);
        if (order <= 0)
            sorted_advance(sends);
        if (order >= 0)
            sorted_advance(receives);
    }
    settle_probes(&matcher, NULL);
    list_free(&matcher.probes);
    sorted_close(sends);
    sorted_close(receives);
}

static bool is_posted_by(const struct analysis *analysis, const struct end *end, unsigned any_of)
{
    return traits_at(analysis, end->posted.at) & any_of;
}

/* What contradicts a single clock is paired wrongly. */
static bool is_impossible(const struct analysis *analysis, const struct end *send,
                          const struct end *receive)
{
    return ended_before(analysis, &receive->done, send) ||
           (send->done.id != NO_CALL && is_posted_by(analysis, send, TRAIT_SYNCHRONOUS) &&
            !is_posted_by(analysis, receive, TRAIT_PROBES) &&
            ended_before(analysis, &send->done, receive));
}

static void count_message(struct analysis *analysis, const struct end *send,
                          const struct end *receive)
{
    struct caveats *caveats = &analysis->caveats;
    const struct trace_thread *threads = analysis->trace->threads.items;
    int64_t ns = receive->done.end_ns - send->posted.begin_ns;
    caveats->messages++;
    RAISE(caveats->largest_reversal_ns, -ns);
    caveats->corrected_messages += ns < 0 || ns < threads[thread_of(receive->done.id)].shift_ns -
                                                      threads[thread_of(send->posted.id)].shift_ns;
}

/* MPI's limit for eager sends is not in the archive, and differs between and within nodes. But a
 * send that ended before its receive began shows that its size is within the limit. */
static struct send_size learn_from_send(struct wait_inquiry *inquiry, const struct end *send,
                                        const struct end *receive)
{
    const struct analysis *analysis = inquiry->analysis;
    if (send->bytes >= UINT16_MAX ||
        is_posted_by(analysis, send, TRAIT_SYNCHRONOUS | TRAIT_ANY_MODE))
        return (struct send_size){0};
    struct send_size size = {send->bytes, clock_of(analysis, send->done.id) ==
                                              clock_of(analysis, receive->posted.id)};
    int64_t lead_ns = receive->posted.begin_ns - send->done.end_ns;
    if (!inquiry->clocks && lead_ns > (size.is_local ? 0 : llabs(analysis->caveats.clock_error_ns)))
        RAISE(inquiry->eager_limits[rank_of_call(analysis, send->done.id)][size.is_local],
              size.bytes);
    return size;
}

static void note_message(struct wait_inquiry *inquiry, const struct end *send,
                         const struct end *receive)
{
    const struct analysis *analysis = inquiry->analysis;
    note_dependency(inquiry, WAIT_LATE_SENDER, &receive->done, &send->posted, true);
    note_partner(inquiry, WAIT_LATE_SENDER, &receive->done, send, (struct send_size){0});
    /* A matched probe has seen the message, but only Mrecv makes room for it. */
    bool was_probed =
        receive->posted.id != receive->done.id && is_posted_by(analysis, receive, TRAIT_PROBES);
    if (was_probed)
        note_dependency(inquiry, WAIT_LATE_SENDER, &receive->posted, &send->posted, true);
    if (send->done.id == NO_CALL)
        return;
    struct send_size size = learn_from_send(inquiry, send, receive);
    const struct call_ref *cause = was_probed ? &receive->done : &receive->posted;
    note_partner(inquiry, WAIT_LATE_RECEIVER, &send->done, receive, size);
    if (!size.bytes)
        note_dependency(inquiry, WAIT_LATE_RECEIVER, &send->done, cause,
                        !was_probed && is_posted_by(analysis, send, TRAIT_SYNCHRONOUS));
    else if (cause->begin_ns > send->done.begin_ns && lasted_until(analysis, &send->done, cause))
        add_dependency(inquiry,
                       (struct dependency){send->done.id, *cause, WAIT_LATE_RECEIVER, size});
}

/* If the message was sent after the probe ended, the one that it found is not in the archive. */
static void note_probe(struct wait_inquiry *inquiry, const struct end *send,
                       const struct end *probe)
{
    if (send && lasted_until(inquiry->analysis, &probe->posted, &send->posted))
        note_dependency(inquiry, WAIT_LATE_SENDER, &probe->posted, &send->posted, false);
    else
        note_unknown_partner(inquiry, probe->posted.id);
}

static void note_pair(void *context, const struct end *send, const struct end *receive)
{
    struct wait_inquiry *inquiry = context;
    struct analysis *analysis = inquiry->analysis;
    if (receive && receive->type == END_PROBE) {
        note_probe(inquiry, send, receive);
    } else if (!send || !receive) {
        note_unknown_partner(inquiry, send ? send->done.id : receive ? receive->done.id : NO_CALL);
        analysis->caveats.unpaired++;
        analysis->caveats.unmatched++;
    } else if (send->type == END_SIGNAL) {
        note_handshake(inquiry, send, receive);
    } else if (is_impossible(analysis, send, receive)) {
        note_unknown_partner(inquiry, send->done.id);
        note_unknown_partner(inquiry, receive->done.id);
        analysis->caveats.dropped_pairs++;
    } else {
        count_message(analysis, send, receive);
        note_message(inquiry, send, receive);
    }
}

void pair_messages(struct wait_inquiry *inquiry)
{
    each_pair(inquiry->analysis, note_pair, inquiry);
}

struct message_walk {
    const struct analysis *analysis;
    void (*visit)(void *context, const struct message *message);
    void *context;
};

static void visit_message(void *context, const struct end *send, const struct end *receive)
{
    const struct message_walk *walk = context;
    const struct analysis *analysis = walk->analysis;
    if (!send || send->type != END_SEND || (receive && receive->type == END_PROBE))
        return;
    int64_t left_ns = send->posted.begin_ns;
    struct call_view missing = {TRACE_NONE, send->peer, {.region = TRACE_NONE}, left_ns, left_ns};
    bool is_paired = receive && !is_impossible(analysis, send, receive);
    struct message message = {.send = view_of(analysis, &send->posted),
                              .posted = is_paired ? view_of(analysis, &receive->posted) : missing,
                              .recv = is_paired ? view_of(analysis, &receive->done) : missing,
                              .communicator = send->context,
                              .tag = send->tag,
                              .bytes = send->bytes,
                              .order = send->key[KEY_ORDER]};
    message.arrival_ns = message.recv.end_ns > left_ns ? message.recv.end_ns : left_ns;
    walk->visit(walk->context, &message);
}

void analysis_each_own_message(const struct analysis *analysis,
                               void (*visit)(void *context, const struct message *message),
                               void *context)
{
    each_pair(analysis, visit_message, &(struct message_walk){analysis, visit, context});
}
