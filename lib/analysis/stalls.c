/* A partner can hold up a call after its own has begun: it is descheduled, or it computes and so
 * makes no progress, or it has yet to arrive and relay the data. If the call ends soon after the
 * partner is back, it waited until then. Otherwise that may or may not be so: it is unclassified.
 */
#include "analysis/model.h"

/* An absence shorter than this cannot be told from moving data. */
enum { LEAST_STALL_NS = 100000, STALL_PER_REMAINDER = 4 };
/* How many of a partner's calls, or of a collective's members, are tried. */
enum { CALLS_SEARCHED = 8, MEMBERS_SEARCHED = 4, EPOCH_CALLS_SEARCHED = 64 };

struct absence {
    int64_t ns, back_ns;
};

/* The part of a call that is not known to be waiting. */
static struct selection remainder_of(const struct analysis *analysis, uint32_t index)
{
    const struct traced_call *call = &analysis->calls.items[index];
    return (struct selection){.from_ns = wait_end_ns(analysis, call), .to_ns = call->end_ns};
}

static bool may_have_stalled(const struct analysis *analysis, uint32_t call)
{
    struct selection rest = remainder_of(analysis, call);
    return rest.to_ns - rest.from_ns >= LEAST_STALL_NS &&
           !has_trait(analysis, call, TRAIT_IMMEDIATE);
}

static bool is_notable(struct selection rest, int64_t absent_ns)
{
    return absent_ns >= LEAST_STALL_NS && absent_ns > (rest.to_ns - rest.from_ns) / 2;
}

/* A call has one partner to wait for, so another takes over only if that doubles the wait. */
static bool wait_until(struct analysis *analysis, enum wait_kind kind, uint32_t waiter,
                       uint32_t cause, int64_t back_ns)
{
    struct traced_call *call = &analysis->calls.items[waiter];
    int64_t known_ns = wait_end_ns(analysis, call), stall_ns = back_ns - known_ns;
    bool is_same = call->wait_kind != WAIT_NONE && call->cause == cause;
    if (back_ns > call->end_ns || stall_ns / STALL_PER_REMAINDER <= call->end_ns - back_ns ||
        (!is_same && stall_ns <= known_ns - call->begin_ns))
        return false;
    call->wait_kind = is_same ? call->wait_kind : kind;
    call->cause = cause;
    call->is_prolonged = back_ns > analysis->calls.items[cause].begin_ns;
    if (call->is_prolonged)
        *(struct prolonged_wait *)map_at(&analysis->prolonged, &waiter, NULL) =
            (struct prolonged_wait){known_ns, back_ns};
    return true;
}

/* A call's preemptions that were over within a range. `back_ns` is the end of the last. */
static struct absence preemptions_in(const struct analysis *analysis, uint32_t index,
                                     struct selection range)
{
    const struct traced_call *call = &analysis->calls.items[index];
    const moment_list *moments = &analysis->moments[thread_of(analysis, index)];
    struct absence absence = {0, call->begin_ns};
    RAISE(range.from_ns, call->begin_ns);
    LOWER(range.to_ns, call->end_ns);
    for (size_t i = moments_until(moments, range.from_ns);
         i < moments->count && moments->items[i].ns <= range.to_ns; i++) {
        struct moment before = state_after(moments, i);
        if (before.state == MOMENT_PREEMPTED) {
            absence.ns += selected_ns(&range, before.ns, moments->items[i].ns);
            absence.back_ns = moments->items[i].ns;
        }
    }
    return absence;
}

static void check_descheduled(struct analysis *analysis, enum wait_kind kind, uint32_t waiter,
                              uint32_t partner)
{
    struct selection rest = remainder_of(analysis, waiter);
    struct absence absence = preemptions_in(analysis, partner, rest);
    if (is_notable(rest, absence.ns) &&
        !wait_until(analysis, kind, waiter, partner, absence.back_ns))
        mark_partner_unknown(analysis, waiter);
    const struct traced_call *call = &analysis->calls.items[partner];
    if (has_unseen_preemptions(analysis, thread_of(analysis, partner)) &&
        is_notable(rest, selected_ns(&rest, call->begin_ns, call->end_ns)))
        mark_partner_unknown(analysis, waiter);
}

/* Whether the partner's thread, at some time after `first`, came back to MPI after a long pause. */
static void check_progress(struct analysis *analysis, uint32_t waiter, uint32_t first)
{
    const struct traced_call *calls = analysis->calls.items;
    struct selection rest = remainder_of(analysis, waiter);
    uint32_t end = call_after(analysis, thread_of(analysis, first), rest.to_ns);
    for (uint32_t back = end - 1; end > first && back > first && end - back <= CALLS_SEARCHED;
         back--)
        if (is_notable(rest, selected_ns(&rest, calls[back - 1].end_ns, calls[back].begin_ns)))
            mark_partner_unknown(analysis, waiter);
}

/* Many MPIs move a posted operation only while its rank is inside MPI. */
static void check_partner(struct analysis *analysis, enum wait_kind kind, uint32_t waiter,
                          struct end_calls partner)
{
    bool was_posted = partner.done != TRACE_NONE && partner.done != partner.posted;
    if (was_posted)
        wait_until(analysis, kind, waiter, partner.done,
                   analysis->calls.items[partner.done].begin_ns);
    if (!may_have_stalled(analysis, waiter))
        return;
    check_descheduled(analysis, kind, waiter, partner.posted);
    if (was_posted) {
        check_descheduled(analysis, kind, waiter, partner.done);
        check_progress(analysis, waiter, partner.posted);
    }
}

/* It waits only if MPI's buffers are full, which takes longer than copying it. */
static void check_eager_send(struct analysis *analysis, uint32_t waiter, uint32_t receive)
{
    struct selection rest = remainder_of(analysis, waiter);
    int64_t back_ns = analysis->calls.items[receive].begin_ns;
    if (back_ns > rest.to_ns || !is_notable(rest, back_ns - rest.from_ns))
        return;
    if (is_notable(rest, preemptions_in(analysis, waiter, rest).ns) ||
        !wait_until(analysis, WAIT_LATE_RECEIVER, waiter, receive, back_ns))
        mark_partner_unknown(analysis, waiter);
}

void find_stalled_transfers(struct analysis *analysis)
{
    ARRAY_EACH (pair, &analysis->messages) {
        if (!is_paired(pair))
            continue;
        check_partner(analysis, WAIT_LATE_SENDER, pair->receive.done, pair->send);
        if (pair->send.done == TRACE_NONE)
            continue;
        if (is_eager(analysis, pair))
            check_eager_send(analysis, pair->send.done, pair->receive.posted);
        else
            check_partner(analysis, WAIT_LATE_RECEIVER, pair->send.done, pair->receive);
    }
}

struct returning_member {
    int64_t back_ns;
    struct end_calls calls;
};

static int by_return(const void *left, const void *right)
{
    const struct returning_member *a = left, *b = right;
    return ORDER(a->back_ns, b->back_ns) ?: ORDER(a->calls.done, b->calls.done);
}

static size_t members_back_by(const struct returning_member *members, size_t count, int64_t ns)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (members[middle].back_ns <= ns)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Which members relay for which is MPI's secret, so a late one makes the time unclassified. */
static void check_member(struct analysis *analysis, enum wait_kind kind, uint32_t waiter,
                         struct end_calls member)
{
    check_partner(analysis, kind, waiter, member);
    struct selection rest = remainder_of(analysis, waiter);
    if (is_notable(rest, analysis->calls.items[member.posted].begin_ns - rest.from_ns))
        mark_partner_unknown(analysis, waiter);
}

void find_stalled_members(struct analysis *analysis, enum wait_kind kind, const part_list *parts)
{
    bool is_suspect = false;
    ARRAY_EACH (part, parts)
        is_suspect |= may_have_stalled(analysis, part->done);
    if (!is_suspect)
        return;
    ARRAY(struct returning_member) members = {0};
    ARRAY_EACH (part, parts)
        *ARRAY_PUSH(&members) = (struct returning_member){
            preemptions_in(analysis, part->done, (struct selection)SELECT_EVERYTHING).back_ns,
            *part};
    ARRAY_SORT(&members, by_return);
    ARRAY_EACH (part, parts) {
        size_t end =
            members_back_by(members.items, members.count, analysis->calls.items[part->done].end_ns);
        for (size_t i = end; i-- && end - i <= MEMBERS_SEARCHED;)
            if (members.items[i].calls.done != part->done && may_have_stalled(analysis, part->done))
                check_member(analysis, kind, part->done, members.items[i].calls);
    }
    ARRAY_FREE(&members);
}

void check_lock_target(struct analysis *analysis, const struct epoch *epoch)
{
    const struct trace *trace = analysis->trace;
    bool has_target = epoch->target != TRACE_NONE;
    uint32_t first = epoch->calls.posted, last = epoch->calls.done;
    if (epoch->target == epoch->rank)
        return;
    for (uint32_t call = first; call <= last; call++) {
        /* Epochs on many targets may overlap, and the time must stay linear. */
        if (has_target && call - first == EPOCH_CALLS_SEARCHED)
            call = last;
        if (scoped_site_of(analysis, call)->kind != CLASS_ONE_SIDED ||
            !may_have_stalled(analysis, call))
            continue;
        uint32_t thread = has_target ? trace->ranks.items[epoch->target].first_thread : 0;
        if (has_target && trace->ranks.items[epoch->target].thread_count &&
            analysis->first_calls[thread] < analysis->first_calls[thread + 1])
            check_progress(analysis, call, analysis->first_calls[thread]);
        else
            mark_partner_unknown(analysis, call);
    }
}
