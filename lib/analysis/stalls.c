/* A partner can hold up a call after its own has begun: it is descheduled, or it computes and so
 * makes no progress, or it has yet to arrive and relay the data. If the call ends soon after the
 * partner is back, it waited until then. Otherwise that may or may not be so: it is unclassified.
 *
 * Pairing tells each long call its partners. If much of the call is not explained by its wait, it
 * asks their workers where they were, and those answer with any long absence. */
#include "analysis/dependencies.h"

/* An absence shorter than this cannot be told from moving data. */
enum { LEAST_STALL_NS = 100000, STALL_PER_REMAINDER = 4 };
/* How many of a partner's calls, or of a collective's members, are tried. */
enum { CALLS_SEARCHED = 8, MEMBERS_SEARCHED = 4, EPOCH_CALLS_SEARCHED = 64 };

struct partner {
    call_id waiter;
    int64_t order; /* the latest to come back is first */
    uint16_t kind, is_member;
    struct send_size size; /* of the waiter */
    struct call_ref posted, done;
};

struct stall_question {
    call_id partner;
    int64_t from_ns, to_ns;
    call_id waiter;
    int64_t kind; /* WAIT_UNCLASSIFIED asks about pauses after that call, and not about itself */
};

struct absence {
    call_id waiter;
    int64_t kind; /* of the wait that it may give; those of WAIT_UNCLASSIFIED come last */
    int64_t order, ns, back_ns;
    struct call_ref cause;
};

struct stall_search {
    struct analysis *analysis;
    struct sorted_list questions, absences;
};

struct sorted_list partner_mail(const struct analysis *analysis)
{
    return ANALYSIS_MAIL(analysis, struct partner, 4);
}

static bool ends_soon_after(int64_t from_ns, int64_t back_ns, int64_t end_ns)
{
    return back_ns <= end_ns && (back_ns - from_ns) / STALL_PER_REMAINDER > end_ns - back_ns;
}

static void mail_partner(struct wait_inquiry *inquiry, enum wait_kind kind, call_id waiter,
                         const struct end *end, struct send_size size)
{
    if (inquiry->clocks || inquiry->analysis->options.without_waits)
        return;
    struct call_ref done = end->done.id == NO_CALL ? end->posted : end->done;
    bool is_member = end->type == END_COLLECTIVE || end->type == END_MEETING;
    *(struct partner *)sorted_push(&inquiry->partners) =
        (struct partner){waiter, -done.begin_ns, kind, is_member, size, end->posted, done};
}

void note_partner(struct wait_inquiry *inquiry, enum wait_kind kind, const struct call_ref *waiter,
                  const struct end *partner, struct send_size size)
{
    if (waiter->end_ns - waiter->begin_ns >= LEAST_STALL_NS ||
        (partner->done.id != NO_CALL && partner->done.id != partner->posted.id &&
         ends_soon_after(waiter->begin_ns, partner->done.begin_ns, waiter->end_ns)))
        mail_partner(inquiry, kind, waiter->id, partner, size);
}

static bool is_long(const struct end *part)
{
    return part->done.end_ns - part->done.begin_ns >= LEAST_STALL_NS;
}

static int64_t back_ns_of(const struct end *part)
{
    return part->done.begin_ns + part->away_ns;
}

static int by_return(const void *left, const void *right)
{
    const struct end *a = left, *b = right;
    return ORDER(back_ns_of(a), back_ns_of(b)) ?: ORDER(a->done.id, b->done.id);
}

static size_t members_back_by(const struct end *parts, size_t count, int64_t ns)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (back_ns_of(&parts[middle]) <= ns)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

void note_members(struct wait_inquiry *inquiry, enum wait_kind kind, struct end *parts,
                  size_t count)
{
    bool is_sorted = false;
    for (size_t i = 0; i < count && !is_sorted; i++)
        if ((is_sorted = is_long(&parts[i])))
            qsort(parts, count, sizeof *parts, by_return);
    for (const struct end *part = parts; is_sorted && part < parts + count; part++) {
        size_t end = is_long(part) ? members_back_by(parts, count, part->done.end_ns) : 0;
        for (size_t i = end; i-- && end - i <= MEMBERS_SEARCHED;)
            if (parts[i].done.id != part->done.id)
                mail_partner(inquiry, kind, part->done.id, &parts[i], (struct send_size){0});
    }
}

/* The part of a call that is not known to be waiting. */
static struct selection remainder_of(const struct analysis *analysis, call_id id)
{
    const struct traced_call *call = call_at(analysis, id);
    return (struct selection){.from_ns = wait_end_ns(call), .to_ns = call->end_ns};
}

static bool may_have_stalled(const struct analysis *analysis, call_id call)
{
    struct selection rest = remainder_of(analysis, call);
    return rest.to_ns - rest.from_ns >= LEAST_STALL_NS &&
           !has_trait(analysis, call_at(analysis, call), TRAIT_IMMEDIATE);
}

static bool is_notable(struct selection rest, int64_t absent_ns)
{
    return absent_ns >= LEAST_STALL_NS && absent_ns > (rest.to_ns - rest.from_ns) / 2;
}

/* A call has one partner to wait for, so another takes over only if that doubles the wait. */
static bool wait_until(struct analysis *analysis, enum wait_kind kind, call_id waiter,
                       const struct call_ref *cause, int64_t back_ns)
{
    struct traced_call known = *call_at(analysis, waiter);
    int64_t stall_ns = back_ns - wait_end_ns(&known);
    bool is_same = known.wait_kind != WAIT_NONE && known.cause == cause->id;
    if (!ends_soon_after(wait_end_ns(&known), back_ns, known.end_ns) ||
        (!is_same && stall_ns <= known.waited_ns))
        return false;
    set_wait(analysis, waiter, is_same ? known.wait_kind : kind, cause);
    struct traced_call *call = change_call(analysis, waiter);
    call->waited_ns = back_ns - call->begin_ns;
    call->prolonged_ns = back_ns > cause->begin_ns ? stall_ns : 0;
    return true;
}

/* A call's preemptions that were over within a range. `back_ns` is the end of the last. */
static struct absence preemptions_in(const struct analysis *analysis, call_id id,
                                     struct selection range)
{
    const struct traced_call *call = call_at(analysis, id);
    const struct moment_list *moments = &analysis->threads[thread_of(id)].moments;
    struct absence absence = {.back_ns = call->begin_ns};
    RAISE(range.from_ns, call->begin_ns);
    LOWER(range.to_ns, call->end_ns);
    for (size_t i = moments_until(moments, range.from_ns);
         i < moments->count && moment_at(moments, i).ns <= range.to_ns; i++) {
        struct moment before = state_after(moments, i);
        if (before.state == MOMENT_PREEMPTED) {
            absence.back_ns = moment_at(moments, i).ns;
            absence.ns += selected_ns(&range, before.ns, absence.back_ns);
        }
    }
    return absence;
}

static void ask(struct stall_search *search, enum wait_kind kind, call_id waiter, call_id partner)
{
    struct selection rest = remainder_of(search->analysis, waiter);
    *(struct stall_question *)sorted_push(&search->questions) =
        (struct stall_question){partner, rest.from_ns, rest.to_ns, waiter, kind};
}

static void report_absence(struct stall_search *search, struct absence absence)
{
    absence.order = -absence.back_ns;
    *(struct absence *)sorted_push(&search->absences) = absence;
}

/* It waits only if MPI's buffers are full, which takes longer than copying it. */
static void check_eager_send(struct analysis *analysis, call_id waiter,
                             const struct call_ref *receive)
{
    struct selection rest = remainder_of(analysis, waiter);
    if (receive->begin_ns > rest.to_ns || !is_notable(rest, receive->begin_ns - rest.from_ns))
        return;
    if (is_notable(rest, preemptions_in(analysis, waiter, rest).ns) ||
        !wait_until(analysis, WAIT_LATE_RECEIVER, waiter, receive, receive->begin_ns))
        mark_partner_unknown(analysis, waiter);
}

/* Many MPIs move a posted operation only while its rank is inside MPI. */
static void check_partner(struct stall_search *search, const struct partner *partner)
{
    struct analysis *analysis = search->analysis;
    call_id waiter = partner->waiter;
    bool was_posted = partner->done.id != partner->posted.id;
    if (was_posted)
        wait_until(analysis, partner->kind, waiter, &partner->done, partner->done.begin_ns);
    if (!may_have_stalled(analysis, waiter))
        return;
    ask(search, partner->kind, waiter, partner->posted.id);
    if (was_posted) {
        ask(search, partner->kind, waiter, partner->done.id);
        ask(search, WAIT_UNCLASSIFIED, waiter, partner->posted.id);
    }
    /* Which members relay for which is MPI's secret, so a late one makes the time unclassified. */
    struct selection rest = remainder_of(analysis, waiter);
    int64_t late_ns = partner->posted.begin_ns - rest.from_ns;
    if (partner->is_member && is_notable(rest, late_ns))
        report_absence(search, (struct absence){waiter, WAIT_UNCLASSIFIED, .ns = late_ns,
                                                .back_ns = partner->posted.begin_ns});
}

static void check_lock_target(struct stall_search *search, const struct epoch *epoch)
{
    struct analysis *analysis = search->analysis;
    bool has_target = epoch->target != TRACE_NONE;
    uint32_t thread = has_target ? analysis->trace->ranks.items[epoch->target].first_thread : 0;
    call_id first = epoch->posted, last = epoch->done;
    if (epoch->target == rank_of_call(analysis, first))
        return;
    for (call_id call = first; call <= last; call++) {
        /* Epochs on many targets may overlap, and the time must stay linear. */
        if ((has_target && call - first == EPOCH_CALLS_SEARCHED) ||
            call == end_call(analysis, thread_of(first)))
            call = last;
        if (scoped_site_of(analysis, call_at(analysis, call))->kind != CLASS_ONE_SIDED ||
            !may_have_stalled(analysis, call))
            continue;
        if (has_target && analysis->threads[thread].call_count)
            ask(search, WAIT_UNCLASSIFIED, call, first_call(thread));
        else
            mark_partner_unknown(analysis, call);
    }
}

/* Reports if the thread, at some time after the call in question, came back after a long pause. */
static void answer_on_pauses(struct stall_search *search, const struct stall_question *question,
                             struct selection rest)
{
    const struct analysis *analysis = search->analysis;
    call_id end = call_after(analysis, thread_of(question->partner), rest.to_ns);
    for (call_id back = end - 1; back > question->partner && end - back <= CALLS_SEARCHED; back--) {
        int64_t back_ns = call_at(analysis, back)->begin_ns;
        int64_t ns = selected_ns(&rest, call_at(analysis, back - 1)->end_ns, back_ns);
        if (is_notable(rest, ns))
            report_absence(search, (struct absence){question->waiter, WAIT_UNCLASSIFIED, .ns = ns,
                                                    .back_ns = back_ns});
    }
}

static void answer(struct stall_search *search, const struct stall_question *question)
{
    struct selection rest = {.from_ns = question->from_ns, .to_ns = question->to_ns};
    if (question->kind == WAIT_UNCLASSIFIED) {
        answer_on_pauses(search, question, rest);
        return;
    }
    struct absence absence = preemptions_in(search->analysis, question->partner, rest);
    absence.waiter = question->waiter;
    absence.kind = question->kind;
    absence.cause = ref_of(search->analysis, question->partner);
    if (is_notable(rest, absence.ns))
        report_absence(search, absence);
    int64_t inside_ns = selected_ns(&rest, absence.cause.begin_ns, absence.cause.end_ns);
    if (has_unseen_preemptions(search->analysis, thread_of(question->partner)) &&
        is_notable(rest, inside_ns))
        report_absence(search, (struct absence){question->waiter, WAIT_UNCLASSIFIED,
                                                .ns = inside_ns, .back_ns = absence.cause.end_ns});
}

/* An earlier absence may have explained the call meanwhile. */
static void weigh_absence(struct analysis *analysis, const struct absence *absence)
{
    struct selection rest = remainder_of(analysis, absence->waiter);
    if (is_notable(rest, absence->ns) && is_notable(rest, absence->back_ns - rest.from_ns) &&
        (absence->kind == WAIT_UNCLASSIFIED ||
         !wait_until(analysis, absence->kind, absence->waiter, &absence->cause, absence->back_ns)))
        mark_partner_unknown(analysis, absence->waiter);
}

void find_stalls(struct wait_inquiry *inquiry)
{
    struct analysis *analysis = inquiry->analysis;
    struct stall_search search = {analysis, ANALYSIS_MAIL(analysis, struct stall_question, 2),
                                  ANALYSIS_MAIL(analysis, struct absence, 6)};
    LIST_EACH (struct epoch, epoch, &inquiry->epochs)
        check_lock_target(&search, epoch);
    sorted_deliver(&inquiry->partners);
    SORTED_EACH (struct partner, partner, &inquiry->partners, "finding stalls")
        if (is_eager(inquiry, partner->waiter, partner->size))
            check_eager_send(analysis, partner->waiter, &partner->posted);
        else if (!partner->is_member || may_have_stalled(analysis, partner->waiter))
            check_partner(&search, partner);
    sorted_free(&inquiry->partners);
    sorted_deliver(&search.questions);
    SORTED_EACH (struct stall_question, question, &search.questions, "finding stalls")
        answer(&search, question);
    sorted_free(&search.questions);
    sorted_deliver(&search.absences);
    SORTED_EACH (struct absence, absence, &search.absences, NULL)
        weigh_absence(analysis, absence);
    sorted_free(&search.absences);
}
