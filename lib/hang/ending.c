/* Why the job ended. A rank is blamed only for what it did itself, or for ending clearly before all
 * others: when a launcher kills a job, some rank is first by chance. */
#include "hang/job.h"

#include <signal.h>

/* A launcher's signals may reach the ranks of a busy job this far apart. */
#define CLEAR_LEAD_NS (NS_PER_SECOND / 2)

/* Signals that a process brings upon itself. */
static bool is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS || signal == SIGXFSZ;
}

/* The thread that moved last. */
static const struct thread_status *latest_thread(const struct rank_status *rank)
{
    const struct thread_status *latest = rank->threads.items;
    ARRAY_EACH (thread, &rank->threads)
        if (thread->since_ns > latest->since_ns)
            latest = thread;
    return latest;
}

static bool is_in_call(const struct rank_status *rank)
{
    ARRAY_EACH (thread, &rank->threads)
        if (thread->activity == IN_CALL)
            return true;
    return false;
}

/* What the rank itself did that ends a job, if anything. */
static struct ending own_ending(const struct job_status *job, uint32_t number)
{
    const struct rank_status *rank = &job->ranks[number];
    if (!rank->has_journal || rank->finalized || (job->running && !rank->died))
        return (struct ending){0};
    ARRAY_EACH (thread, &rank->threads) {
        enum cause cause = thread->bad_argument.found  ? CAUSE_BAD_ARGUMENT
                           : thread->overflow.happened ? CAUSE_TRUNCATION
                           : is_aborting(thread)       ? CAUSE_ABORT
                                                       : NO_CAUSE;
        if (cause)
            return (struct ending){cause, number, thread, .ns = thread->since_ns};
    }
    const struct thread_status *thread = latest_thread(rank);
    if (rank->departure == DEPARTS_BY_ABORT)
        return (struct ending){CAUSE_ABORT, number, thread, .ns = rank->departure_ns};
    if (is_fault(rank->end.signal))
        return (struct ending){CAUSE_FAULT, number, thread, .ns = rank->end.ns};
    /* An exit inside a call is that of MPI or of a signal's handler, and may be a consequence. */
    if (rank->departure == DEPARTS_BY_EXIT && !is_in_call(rank))
        return (struct ending){CAUSE_EXIT, number, thread, .ns = rank->departure_ns};
    return (struct ending){0};
}

static bool all_exited(const struct job_status *job)
{
    for (const struct rank_status *rank = job->ranks; rank < job->ranks + job->size; rank++)
        if (rank->has_journal && rank->departure != DEPARTS_BY_EXIT && !rank->end.has_exit_code)
            return false;
    return true;
}

static bool follows_termination(const struct job_status *job, int64_t ns)
{
    return job->terminated_ns && ns >= job->terminated_ns - CLEAR_LEAD_NS;
}

static struct ending earliest_own_ending(const struct job_status *job)
{
    struct ending earliest = {0};
    bool exits_are_alike = job->size > 1 && all_exited(job);
    for (uint32_t rank = 0; rank < job->size; rank++) {
        struct ending own = own_ending(job, rank);
        bool may_be_reaction = own.cause == CAUSE_ABORT || own.cause == CAUSE_EXIT;
        if (!own.cause || (own.cause == CAUSE_EXIT && exits_are_alike) ||
            (may_be_reaction && follows_termination(job, own.ns)))
            continue;
        if (!earliest.cause || own.ns < earliest.ns)
            earliest = own;
    }
    return earliest;
}

/* The rank that all others are known to have outlived. */
static struct ending clearly_first_ending(const struct job_status *job)
{
    uint32_t first = NO_INDEX;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        const struct rank_status *status = &job->ranks[rank];
        if (!status->finalized && (status->end.ns || status->died) &&
            (first == NO_INDEX || status->end.ns < job->ranks[first].end.ns))
            first = rank;
    }
    if (first == NO_INDEX || job->size == 1)
        return (struct ending){0};
    int64_t end_ns = job->ranks[first].end.ns;
    bool has_witness = false;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        const struct rank_status *other = &job->ranks[rank];
        if (rank == first || !other->has_journal)
            continue;
        bool outlived = other->alive || (end_ns && other->last_life_ns - end_ns >= CLEAR_LEAD_NS);
        if (!outlived && !other->finalized)
            return (struct ending){0};
        has_witness |= outlived;
    }
    if (!has_witness || follows_termination(job, end_ns))
        return (struct ending){0};
    return (struct ending){CAUSE_FIRST_TO_END, first, latest_thread(&job->ranks[first]),
                           .ns = end_ns};
}

/* A hang is put down to a mismatch or a wrong tag before the deadlock that follows from it. */
static struct ending ending_of_whole_job(const struct job_status *job)
{
    if (job->mismatches.count) {
        const struct mismatch_side *sides = job->mismatches.items[0].sides.items;
        bool stands_alone =
            rank_list_size(&sides[0].ranks) == 1 && rank_list_size(&sides[1].ranks) > 1;
        return (struct ending){.cause = CAUSE_MISMATCH,
                               .rank = stands_alone ? sides[0].ranks.items[0].first : NO_INDEX};
    }
    ARRAY_EACH (stray, &job->strays)
        if (rank_list_contains(&job->deadlocks.ranks, stray->rank))
            return (struct ending){CAUSE_WRONG_TAG, stray->rank, stray->thread, .stray = stray};
    bool killed = true, finalized = true;
    for (uint32_t number = 0; number < job->size; number++) {
        const struct rank_status *rank = &job->ranks[number];
        killed &= !rank->has_journal || rank->end.signal;
        finalized &= !rank->has_journal || rank->finalized;
    }
    return (struct ending){.cause = finalized                      ? NO_CAUSE
                                    : job->deadlocks.list.count    ? CAUSE_DEADLOCK
                                    : killed || job->terminated_ns ? CAUSE_KILLED
                                    : all_exited(job)              ? CAUSE_EXIT
                                                                   : CAUSE_UNKNOWN,
                           .rank = NO_INDEX};
}

void find_ending(struct job_status *job)
{
    struct ending own = earliest_own_ending(job), first = clearly_first_ending(job);
    bool first_came_before = first.cause && first.rank != own.rank && first.ns < own.ns;
    job->ending = own.cause && !first_came_before ? own : first;
    if (job->ending.cause)
        job->ranks[job->ending.rank].died = true;
    else if (!job->running)
        job->ending = ending_of_whole_job(job);
}
