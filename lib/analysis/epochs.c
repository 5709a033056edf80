/* Waits in post-start-complete-wait epochs and for locks. MPI may block in any call of an epoch, so
 * the waiter is the one-sided call that was under way when the awaited one began. */
#include "analysis/model.h"

/* Bounds the work for one lock when very many are released while it is held. */
enum { RELEASES_SEARCHED = 64 };
/* Pseudo-targets: MPI_Win_lock_all's, and one that lists every exclusive lock again for it. */
#define ALL_TARGETS TRACE_NONE
#define ANY_EXCLUSIVE (TRACE_NONE - 1)

/* TRACE_NONE unless the thread of `first` was then in a one-sided call, `first` or a later one. */
static uint32_t one_sided_call_at(const struct analysis *analysis, uint32_t first, int64_t ns)
{
    uint32_t after = call_after(analysis, thread_of(analysis, first), ns);
    return after > first && analysis->calls.items[after - 1].end_ns >= ns &&
                   scoped_site_of(analysis, after - 1)->kind == CLASS_ONE_SIDED
               ? after - 1
               : TRACE_NONE;
}

static int by_target_and_release(const void *left, const void *right)
{
    const struct epoch *a = left, *b = right;
    return ORDER(a->context, b->context) ?: ORDER(a->target, b->target) ?: ORDER(a->release_ns, b->release_ns);
}

/* Finds the last conflicting lock on a target that was asked for earlier and released meanwhile. */
static void visit_holder(struct analysis *analysis, const struct epoch *epoch, uint32_t target,
                         dependency_visitor *visit, void *context)
{
    const struct traced_call *calls = analysis->calls.items;
    const struct epoch *epochs = analysis->epochs.items;
    int64_t asked_ns = calls[epoch->calls.posted].begin_ns;
    struct epoch key = {epoch->context, target, .release_ns = calls[epoch->calls.done].end_ns};
    size_t low = 0, high = analysis->epochs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_target_and_release(&epochs[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t step = 1; step <= low; step++) {
        const struct epoch *holder = &epochs[low - step];
        if (holder->context != key.context || holder->target != target ||
            holder->release_ns <= asked_ns)
            return;
        if (step > RELEASES_SEARCHED) {
            mark_partner_unknown(analysis, epoch->calls.posted);
            mark_partner_unknown(analysis, epoch->calls.done);
            return;
        }
        if (holder->rank == epoch->rank || !(holder->is_exclusive || epoch->is_exclusive) ||
            calls[holder->calls.posted].begin_ns > asked_ns)
            continue;
        uint32_t waiter = one_sided_call_at(analysis, epoch->calls.posted, holder->release_ns);
        if (waiter != TRACE_NONE) {
            visit(context, WAIT_ONE_SIDED, waiter, holder->calls.done, false);
            return;
        }
    }
}

static void visit_locks(struct analysis *analysis, dependency_visitor *visit, void *context)
{
    size_t count = analysis->epochs.count;
    for (size_t i = 0; i < count; i++) {
        struct epoch *epoch = &analysis->epochs.items[i];
        epoch->release_ns = analysis->calls.items[epoch->calls.done].begin_ns;
        struct epoch copy = *epoch;
        copy.target = ANY_EXCLUSIVE;
        if (copy.is_exclusive)
            *ARRAY_PUSH(&analysis->epochs) = copy;
    }
    /* Shared locks alone never wait for each other. */
    bool may_conflict = analysis->epochs.count > count;
    if (may_conflict)
        ARRAY_SORT(&analysis->epochs, by_target_and_release);
    ARRAY_EACH (epoch, &analysis->epochs) {
        if (epoch->target == ANY_EXCLUSIVE)
            continue;
        if (may_conflict)
            visit_holder(analysis, epoch,
                         epoch->target == ALL_TARGETS ? ANY_EXCLUSIVE : epoch->target, visit,
                         context);
        if (epoch->is_exclusive)
            visit_holder(analysis, epoch, ALL_TARGETS, visit, context);
        check_lock_target(analysis, epoch);
    }
    ARRAY_FREE(&analysis->epochs);
}

void each_one_sided_dependency(struct analysis *analysis, dependency_visitor *visit, void *context)
{
    ARRAY_EACH (pair, &analysis->handshakes) {
        if (!is_paired(pair))
            continue;
        uint32_t cause = pair->send.posted, waiter = pair->receive.posted;
        if (has_trait(analysis, waiter, TRAIT_WIN_START))
            waiter = one_sided_call_at(analysis, waiter, analysis->calls.items[cause].begin_ns);
        if (waiter != TRACE_NONE)
            visit(context, WAIT_ONE_SIDED, waiter, cause, false);
    }
    visit_locks(analysis, visit, context);
}
