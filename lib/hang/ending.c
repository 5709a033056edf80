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

/* Signals with which a job is cancelled. */
static bool is_request_to_end(int signal)
{
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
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

static bool has_exited(const struct rank_status *rank)
{
    return !rank->finalized && (rank->departure == DEPARTS_BY_EXIT || rank->end.has_exit_code);
}

/* 0 if unknown. */
static int64_t end_ns_of(const struct rank_status *rank)
{
    return rank->departure == DEPARTS_BY_EXIT ? rank->departure_ns : rank->end.ns;
}

static bool is_cut_short(const struct rank_status *rank)
{
    return rank->has_journal && (!rank->finalized || rank->end.signal);
}

/* How far apart the times of two ranks may read for the same moment. */
static int64_t doubt_between(const struct rank_status *a, const struct rank_status *b)
{
    return a->clock_identity == b->clock_identity ? 0 : a->clock_doubt_ns + b->clock_doubt_ns;
}

/* Something that a rank did itself and that ends a job, at some time between the two. */
struct fatal_act {
    enum ending_cause cause;
    const struct thread_status *thread;
    int64_t earliest_ns, latest_ns;
};

/* MPI_Waitall may keep quiet about one request for as long as it waits for another. */
static bool died_of_overflow(const struct rank_status *rank, const struct thread_status *thread)
{
    return thread->overflow.happened &&
           (!thread->stalled || !thread->waits.count || has_exited(rank));
}

static struct fatal_act act_of_rank(const struct rank_status *rank)
{
    ARRAY_EACH (thread, &rank->threads) {
        enum ending_cause cause = thread->bad_argument.found       ? CAUSE_BAD_ARGUMENT
                                  : died_of_overflow(rank, thread) ? CAUSE_TRUNCATION
                                  : is_aborting(thread)            ? CAUSE_ABORT
                                                                   : NO_CAUSE;
        int64_t ns = thread->since_ns;
        if (cause == CAUSE_TRUNCATION)
            RAISE(ns, thread->overflow.message.ns);
        if (cause)
            return (struct fatal_act){cause, thread, ns, ns};
    }
    const struct thread_status *thread = latest_thread(rank);
    if (rank->departure == DEPARTS_BY_ABORT)
        return (struct fatal_act){CAUSE_ABORT, thread, rank->departure_ns, rank->departure_ns};
    /* The end is seen only after the core dump, however long that takes. */
    if (is_fault(rank->end.signal))
        return (struct fatal_act){CAUSE_FAULT, thread, thread->since_ns, rank->end.ns};
    if (has_exited(rank) && !is_in_call(rank))
        return (struct fatal_act){CAUSE_EXIT, thread, end_ns_of(rank), end_ns_of(rank)};
    /* After a fatal error, Open MPI leaves by _exit with the error's code. */
    if (has_exited(rank) && !rank->departure && rank->end.exit_code)
        return (struct fatal_act){CAUSE_FIRST_TO_END, thread, thread->since_ns, rank->end.ns};
    return (struct fatal_act){0};
}

static bool all_exited(const struct job_status *job)
{
    for (const struct rank_status *rank = job->ranks; rank < job->ranks + job->size; rank++)
        if (rank->has_journal && act_of_rank(rank).cause != CAUSE_EXIT)
            return false;
    return true;
}

/* An exit or MPI_Abort may be a handler's answer to the signal that cancels the job. */
struct reactions {
    int64_t cancelled_ns, exits_from_ns;
    const struct rank_status *unhandled; /* the first that such a signal ended, or NULL */
};

static struct reactions find_reactions(const struct job_status *job)
{
    struct reactions reactions = {.cancelled_ns = job->cancelled_ns ?: INT64_MAX};
    reactions.exits_from_ns = job->size > 1 && all_exited(job) ? 0 : reactions.cancelled_ns;
    for (const struct rank_status *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        /* An exit inside a call suggests that there is such a handler. */
        if (has_exited(rank) && is_in_call(rank))
            LOWER(reactions.exits_from_ns, end_ns_of(rank) - CLEAR_LEAD_NS);
        if (is_request_to_end(rank->end.signal) &&
            (!reactions.unhandled || rank->end.ns < reactions.unhandled->end.ns))
            reactions.unhandled = rank;
    }
    return reactions;
}

static bool is_reaction(const struct rank_status *rank, struct fatal_act act,
                        struct reactions reactions)
{
    const struct rank_status *unhandled = reactions.unhandled;
    bool follows_signal =
        unhandled && act.latest_ns > unhandled->end.ns + doubt_between(rank, unhandled);
    switch (act.cause) {
    case CAUSE_ABORT:
        return act.latest_ns >= reactions.cancelled_ns;
    case CAUSE_EXIT:
        return follows_signal || act.latest_ns >= reactions.exits_from_ns;
    case CAUSE_FIRST_TO_END:
        return follows_signal || !unhandled || act.latest_ns >= reactions.cancelled_ns;
    default:
        return false;
    }
}

static struct fatal_act unprovoked_act(const struct job_status *job, uint32_t number,
                                       struct reactions reactions)
{
    const struct rank_status *rank = &job->ranks[number];
    if (!is_cut_short(rank) || (job->running && !rank->died))
        return (struct fatal_act){0};
    struct fatal_act act = act_of_rank(rank);
    return is_reaction(rank, act, reactions) ? (struct fatal_act){0} : act;
}

static struct ending ending_by_act(const struct job_status *job)
{
    struct reactions reactions = find_reactions(job);
    struct ending ending = {0};
    for (uint32_t rank = 0; rank < job->size; rank++) {
        struct fatal_act act = unprovoked_act(job, rank, reactions);
        if (act.cause && (!ending.cause || act.latest_ns < ending.ns))
            ending = (struct ending){act.cause, rank, act.thread, .ns = act.latest_ns};
    }
    for (uint32_t rank = 0; ending.cause && rank < job->size; rank++) {
        struct fatal_act act = unprovoked_act(job, rank, reactions);
        int64_t doubt_ns = doubt_between(&job->ranks[rank], &job->ranks[ending.rank]);
        if (act.cause && rank != ending.rank && act.earliest_ns <= ending.ns + doubt_ns)
            rank_list_add(&ending.rivals, rank, rank);
    }
    return ending;
}

/* A launcher ends all ranks alike, or with SIGKILL after a request. So it cannot explain a rank
 * that went by SIGKILL before others got their request, or by its own means before they got
 * SIGKILL. */
static bool is_unlike_a_cancel(const struct rank_status *first, const struct rank_status *later)
{
    if (first->end.signal == SIGKILL && !has_exited(first))
        return is_request_to_end(later->end.signal);
    return later->end.signal == SIGKILL && !has_exited(later) &&
           (has_exited(first) || (first->end.signal && !is_request_to_end(first->end.signal)));
}

static bool outlived(const struct rank_status *later, const struct rank_status *first)
{
    if (!end_ns_of(first))
        return later->alive;
    int64_t lead_ns = is_unlike_a_cancel(first, later) ? 0 : CLEAR_LEAD_NS;
    return later->last_life_ns - end_ns_of(first) >= lead_ns + doubt_between(first, later);
}

static bool has_ended(const struct rank_status *rank)
{
    return is_cut_short(rank) && (rank->died || rank->end.ns);
}

/* Whether the first rank and its rivals had all ended while the others, at least one, still ran. */
static bool stand_apart(const struct job_status *job, const struct ending *ending)
{
    const struct rank_status *last = &job->ranks[ending->rank];
    EACH_RANK_IN (rank, &ending->rivals) {
        if (!has_ended(&job->ranks[rank]))
            return false;
        if (end_ns_of(&job->ranks[rank]) > end_ns_of(last))
            last = &job->ranks[rank];
    }
    bool has_witness = false;
    for (uint32_t rank = 0; rank < job->size; rank++) {
        if (rank == ending->rank || rank_list_contains(&ending->rivals, rank))
            continue;
        if (outlived(&job->ranks[rank], last))
            has_witness = true;
        else if (is_cut_short(&job->ranks[rank]))
            return false;
    }
    return has_witness;
}

/* The keeper may hear of it a little after the ranks do. */
static bool was_cancelled_by_then(const struct job_status *job, const struct rank_status *rank)
{
    int64_t delay_ns = rank->end.signal == SIGKILL ? 0 : CLEAR_LEAD_NS;
    return job->cancelled_ns && end_ns_of(rank) + delay_ns >= job->cancelled_ns;
}

static struct ending ending_by_order(const struct job_status *job)
{
    const struct rank_status *first = NULL;
    for (const struct rank_status *rank = job->ranks; rank < job->ranks + job->size; rank++)
        if (has_ended(rank) && (!first || end_ns_of(rank) < end_ns_of(first)))
            first = rank;
    if (!first || was_cancelled_by_then(job, first))
        return (struct ending){0};
    struct ending ending = {CAUSE_FIRST_TO_END, first - job->ranks, latest_thread(first),
                            .ns = end_ns_of(first)};
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (rank != ending.rank && is_cut_short(&job->ranks[rank]) &&
            !outlived(&job->ranks[rank], first))
            rank_list_add(&ending.rivals, rank, rank);
    if (stand_apart(job, &ending))
        return ending;
    ARRAY_FREE(&ending.rivals);
    return (struct ending){0};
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
        if (stray->thread->stalled || rank_list_contains(&job->deadlocks.ranks, stray->rank))
            return (struct ending){CAUSE_WRONG_TAG, stray->rank, stray->thread, .stray = stray};
    bool killed = true, cut_short = false;
    for (const struct rank_status *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        killed &= rank->has_journal && (!is_cut_short(rank) || rank->end.signal);
        cut_short |= is_cut_short(rank);
    }
    return (struct ending){.cause = !cut_short                  ? NO_CAUSE
                                    : job->deadlocks.list.count ? CAUSE_DEADLOCK
                                    : job->cancelled_ns         ? CAUSE_CANCELLED
                                    : killed                    ? CAUSE_KILLED
                                    : all_exited(job)           ? CAUSE_EXIT
                                                                : CAUSE_UNKNOWN,
                           .rank = NO_INDEX};
}

void find_ending(struct job_status *job)
{
    if (!job->size)
        return;
    struct ending by_act = ending_by_act(job), by_order = ending_by_order(job);
    /* Whoever ends a hung job may begin with any of its ranks. */
    bool hung = !job->running &&
                (job->mismatches.count || rank_list_contains(&job->deadlocks.ranks, by_order.rank));
    bool order_tells = by_order.cause && !hung &&
                       (!by_act.cause || (by_order.ns < by_act.ns && by_order.rank != by_act.rank &&
                                          !rank_list_contains(&by_order.rivals, by_act.rank)));
    job->ending = order_tells ? by_order : by_act;
    ARRAY_FREE(order_tells ? &by_act.rivals : &by_order.rivals);
    if (!job->ending.cause) {
        job->ending = job->running ? job->ending : ending_of_whole_job(job);
        return;
    }
    job->ranks[job->ending.rank].died = true;
    EACH_RANK_IN (rank, &job->ending.rivals)
        job->ranks[rank].died = true;
}
