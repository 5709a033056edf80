/* Gives each call its one wait. */
#include "analysis/dependencies.h"

#include "workers/sums.h"

void add_dependency(struct wait_inquiry *inquiry, struct dependency dependency)
{
    if (!inquiry->clocks && !inquiry->analysis->options.without_waits)
        *(struct dependency *)sorted_push(&inquiry->dependencies) = dependency;
}

bool lasted_until(const struct analysis *analysis, const struct call_ref *waiter,
                  const struct call_ref *cause)
{
    enum { CALL_PER_OVERSHOOT = 10 };
    int64_t overshoot_ns = cause->begin_ns - waiter->end_ns;
    if (overshoot_ns <= 0)
        return true;
    if (overshoot_ns > analysis->caveats.clock_error_ns ||
        overshoot_ns > (waiter->end_ns - waiter->begin_ns) / CALL_PER_OVERSHOOT)
        return false;
    return clock_of(analysis, waiter->id) != clock_of(analysis, cause->id);
}

void note_dependency(struct wait_inquiry *inquiry, enum wait_kind kind,
                     const struct call_ref *waiter, const struct call_ref *cause, bool is_certain)
{
    if (inquiry->clocks && is_certain)
        survey_clocks(inquiry, waiter, cause,
                      kind == WAIT_LATE_SENDER || kind == WAIT_LATE_RECEIVER);
    if (kind != WAIT_NONE && cause->begin_ns > waiter->begin_ns &&
        (is_certain || lasted_until(inquiry->analysis, waiter, cause)))
        add_dependency(inquiry, (struct dependency){waiter->id, *cause, .kind = kind});
}

void pair_ends(struct wait_inquiry *inquiry)
{
    do {
        inquiry->analysis->caveats = inquiry->loaded;
        sorted_free(&inquiry->dependencies);
        sorted_free(&inquiry->partners);
    } while (!line_up_collectives(inquiry));
    pair_messages(inquiry);
}

/* Of several partners the last one counts, so overlapping waits count once. */
static void keep_latest_cause(struct analysis *analysis, const struct dependency *dependency)
{
    const struct traced_call *call = call_at(analysis, dependency->waiter);
    int64_t after_ns = dependency->cause.begin_ns - call->begin_ns;
    if (after_ns > 0 && call->end_ns > call->begin_ns &&
        (ORDER(after_ns, call->cause_after_ns) ?: ORDER((uint32_t)call->wait_kind, dependency->kind) ?: ORDER(call->cause, dependency->cause.id)) > 0)
        set_wait(analysis, dependency->waiter, dependency->kind, &dependency->cause);
}

static void raise_limits(void *sum, const void *part)
{
    RAISE(*(uint16_t *)sum, *(const uint16_t *)part);
}

void find_waits(struct wait_inquiry *inquiry)
{
    struct analysis *analysis = inquiry->analysis;
    sum_everywhere(inquiry->eager_limits, 2 * analysis->trace->ranks.count, sizeof(uint16_t),
                   raise_limits);
    sorted_deliver(&inquiry->dependencies);
    SORTED_EACH (struct dependency, dependency, &inquiry->dependencies, "finding waits")
        if (dependency->kind == WAIT_UNCLASSIFIED)
            mark_partner_unknown(analysis, dependency->waiter);
        else if (!is_eager(inquiry, dependency->waiter, dependency->size))
            keep_latest_cause(analysis, dependency);
    sorted_free(&inquiry->dependencies);
}
