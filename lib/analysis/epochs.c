/* Waits in post-start-complete-wait epochs and for locks. MPI may block in any call of an epoch, so
 * the waiter is the one-sided call that was under way when the awaited one began. */
#include "analysis/dependencies.h"
#include "base/hash.h"
#include "workers/workers.h"

/* Bounds the work for one lock when very many are released while it is held. */
enum { RELEASES_SEARCHED = 64 };
/* Pseudo-targets: MPI_Win_lock_all's, and one that lists every exclusive lock again for it. */
#define ALL_TARGETS TRACE_NONE
#define ANY_EXCLUSIVE (TRACE_NONE - 1)

/* A call that an epoch may have waited for. Of those of one search, the first that fits counts. */
struct epoch_candidate {
    call_id first; /* of the epoch */
    int64_t search, step;
    struct call_ref cause;
    call_id last; /* past RELEASES_SEARCHED steps: of the epoch, and there is no cause */
};

struct sorted_list candidate_mail(const struct analysis *analysis)
{
    return ANALYSIS_MAIL(analysis, struct epoch_candidate, 3);
}

static void add_candidate(struct wait_inquiry *inquiry, struct epoch_candidate candidate)
{
    if (!inquiry->clocks && !inquiry->analysis->options.without_waits)
        *(struct epoch_candidate *)sorted_push(&inquiry->candidates) = candidate;
}

void note_handshake(struct wait_inquiry *inquiry, const struct end *signal, const struct end *await)
{
    if (traits_at(inquiry->analysis, await->posted.at) & TRAIT_WIN_START)
        add_candidate(inquiry, (struct epoch_candidate){await->posted.id, signal->posted.id,
                                                        .cause = signal->posted});
    else
        note_dependency(inquiry, WAIT_ONE_SIDED, &await->posted, &signal->posted, false);
}

/* A lock on a target. It is listed when it is released, and its end searches those before it. */
struct lock_event {
    int64_t address, target, ns, is_release;
    call_id posted;
    int64_t asked_ns;
    struct call_ref done;
    bool is_exclusive;
};

static void mail_lock(const struct analysis *analysis, struct sorted_list *mail,
                      const struct epoch *epoch, uint32_t target, bool is_release)
{
    uint32_t thread = hash_mix(epoch->context, target) % analysis->trace->threads.count;
    struct call_ref done = ref_of(analysis, epoch->done);
    *(struct lock_event *)sorted_push(mail) =
        (struct lock_event){first_call(thread) + epoch->context,
                            target,
                            is_release ? done.begin_ns : done.end_ns,
                            is_release,
                            epoch->posted,
                            call_at(analysis, epoch->posted)->begin_ns,
                            done,
                            epoch->is_exclusive};
}

static void mail_locks(struct wait_inquiry *inquiry, struct sorted_list *mail)
{
    const struct analysis *analysis = inquiry->analysis;
    LIST_EACH (struct epoch, epoch, &inquiry->epochs) {
        mail_lock(analysis, mail, epoch, epoch->target, true);
        mail_lock(analysis, mail, epoch,
                  epoch->target == ALL_TARGETS ? ANY_EXCLUSIVE : epoch->target, false);
        if (epoch->is_exclusive) {
            mail_lock(analysis, mail, epoch, ANY_EXCLUSIVE, true);
            mail_lock(analysis, mail, epoch, ALL_TARGETS, false);
        }
    }
    sorted_deliver(mail);
}

struct releases {
    struct lock_event latest[RELEASES_SEARCHED + 1];
    uint64_t count;
};

/* Offers the conflicting locks that were asked for earlier and released meanwhile. */
static void search_holders(struct wait_inquiry *inquiry, const struct releases *releases,
                           const struct lock_event *lock)
{
    const struct analysis *analysis = inquiry->analysis;
    for (uint64_t step = 1; step <= releases->count && step <= RELEASES_SEARCHED + 1; step++) {
        const struct lock_event *holder =
            &releases->latest[(releases->count - step) % COUNT_OF(releases->latest)];
        if (holder->address != lock->address || holder->target != lock->target ||
            holder->ns <= lock->asked_ns)
            return;
        bool conflicts =
            rank_of_call(analysis, holder->posted) != rank_of_call(analysis, lock->posted) &&
            (holder->is_exclusive || lock->is_exclusive) && holder->asked_ns <= lock->asked_ns;
        if (conflicts || step > RELEASES_SEARCHED)
            add_candidate(inquiry,
                          (struct epoch_candidate){lock->posted, lock->target, (int64_t)step,
                                                   holder->done, lock->done.id});
    }
}

static void find_lock_candidates(struct wait_inquiry *inquiry)
{
    bool has_exclusive = false;
    LIST_EACH (struct epoch, epoch, &inquiry->epochs)
        has_exclusive |= epoch->is_exclusive;
    /* Shared locks alone never wait for each other. */
    if (!workers_end_round(has_exclusive))
        return;
    struct sorted_list locks = ANALYSIS_MAIL(inquiry->analysis, struct lock_event, 5);
    struct releases releases = {.count = 0};
    mail_locks(inquiry, &locks);
    SORTED_EACH (struct lock_event, lock, &locks, "following locks")
        if (lock->is_release)
            releases.latest[releases.count++ % COUNT_OF(releases.latest)] = *lock;
        else
            search_holders(inquiry, &releases, lock);
    sorted_free(&locks);
}

/* Returns false unless the thread was in a one-sided call of the epoch when the cause began. */
static bool try_candidate(struct wait_inquiry *inquiry, const struct epoch_candidate *candidate)
{
    struct analysis *analysis = inquiry->analysis;
    if (candidate->step > RELEASES_SEARCHED) {
        mark_partner_unknown(analysis, candidate->first);
        mark_partner_unknown(analysis, candidate->last);
        return true;
    }
    int64_t ns = candidate->cause.begin_ns;
    call_id waiter = call_after(analysis, thread_of(candidate->first), ns) - 1;
    if (waiter < candidate->first || call_at(analysis, waiter)->end_ns < ns ||
        scoped_site_of(analysis, call_at(analysis, waiter))->kind != CLASS_ONE_SIDED)
        return false;
    add_dependency(inquiry, (struct dependency){waiter, candidate->cause, .kind = WAIT_ONE_SIDED});
    return true;
}

void find_one_sided_dependencies(struct wait_inquiry *inquiry)
{
    find_lock_candidates(inquiry);
    sorted_deliver(&inquiry->candidates);
    struct epoch_candidate found = {.first = NO_CALL};
    SORTED_EACH (struct epoch_candidate, candidate, &inquiry->candidates, NULL)
        if (key_precedes(&found, candidate, 2) && try_candidate(inquiry, candidate))
            found = *candidate;
    sorted_free(&inquiry->candidates);
}
