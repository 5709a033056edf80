/* Which ranks can never go on. All are presumed stuck, and each one that might yet go on frees
 * those that it could serve, until nothing changes. */
#include "hang/job.h"

static bool is_lost(const struct awaited_set *set)
{
    return set->any ? !set->free : set->free < set->size;
}

/* The call has outlasted the last move of the set, so whatever MPI can do alone has been done. */
static bool has_outlasted(const struct job_status *job, const struct thread_status *thread,
                          const struct awaited_set *set)
{
    return thread->stalled && thread->seen_ns - set->settled_ns >= job->options.stall_ns / 2;
}

static bool proves_alone(const struct job_status *job, const struct thread_wait *wait)
{
    return wait->certain && wait->necessary && is_lost(&job->awaited_sets.items[wait->set]);
}

/* Whether no rank of the set can go on, and MPI has had time to do what it can without them.
 * A call is stuck if that holds for all its waits: at least one of them must still be open. */
static bool is_hopeless(const struct job_status *job, const struct thread_status *thread,
                        const struct thread_wait *wait, enum blockage blockage)
{
    const struct awaited_set *set = &job->awaited_sets.items[wait->set];
    if (set->free)
        return false;
    if (blockage == STUCK)
        return wait->certain && !thread->in_company && has_outlasted(job, thread, set);
    return has_outlasted(job, thread, set) || (!job->running && wait->certain);
}

static bool is_stuck(const struct job_status *job, const struct thread_status *thread,
                     enum blockage blockage)
{
    if (thread->activity != FINALIZING &&
        (thread->activity != IN_CALL || (thread->traits & TRAIT_POLLS) ||
         !is_examined(job, thread)))
        return false;
    bool needs_one = thread->role == ROLE_ANY_REQUEST;
    bool all = thread->waits.count && !thread->open_ended &&
               !(thread->transferring && (needs_one || blockage == STUCK));
    ARRAY_EACH (wait, &thread->waits) {
        if (proves_alone(job, wait) && !needs_one)
            return true;
        all &= proves_alone(job, wait) || is_hopeless(job, thread, wait, blockage);
    }
    return all;
}

/* Under MPI_THREAD_MULTIPLE, a thread that has made no call so far may still make one. */
static bool rank_is_stuck(const struct job_status *job, const struct rank_status *rank,
                          enum blockage blockage)
{
    if (rank->died || rank->moved || (rank->threaded && !rank->finalized && blockage == STUCK))
        return false;
    ARRAY_EACH (thread, &rank->threads)
        if (!is_stuck(job, thread, blockage))
            return false;
    return true;
}

struct release {
    struct job_status *job;
    enum blockage blockage;
    bool *free;
    ARRAY(uint32_t) * sets_of; /* by rank */
    ARRAY(uint32_t) freed;     /* whose sets are yet to hear of it */
};

static void reconsider(struct release *self, uint32_t number)
{
    const struct rank_status *rank = &self->job->ranks[number];
    if (self->free[number] || never_serves(rank) || rank_is_stuck(self->job, rank, self->blockage))
        return;
    self->free[number] = true;
    *ARRAY_PUSH(&self->freed) = number;
}

static void find_blocked(struct release *self, enum blockage blockage)
{
    struct job_status *job = self->job;
    self->blockage = blockage;
    memset(self->free, 0, job->size * sizeof *self->free);
    ARRAY_EACH (set, &job->awaited_sets)
        set->free = 0;
    for (uint32_t rank = 0; rank < job->size; rank++)
        reconsider(self, rank);
    while (self->freed.count) {
        uint32_t rank = self->freed.items[--self->freed.count];
        ARRAY_EACH (index, &self->sets_of[rank]) {
            struct awaited_set *set = &job->awaited_sets.items[*index];
            if (++set->free == 1 || set->free == set->size)
                ARRAY_EACH (waiter, &set->waiters)
                    reconsider(self, *waiter);
        }
    }
    for (uint32_t number = 0; number < job->size; number++) {
        struct rank_status *rank = &job->ranks[number];
        if (self->free[number] || rank->blockage >= blockage || !rank_is_stuck(job, rank, blockage))
            continue;
        rank->blockage = blockage;
        ARRAY_EACH (thread, &rank->threads) {
            bool proved = false;
            ARRAY_EACH (wait, &thread->waits)
                proved |= wait->fatal = proves_alone(job, wait);
            ARRAY_EACH (wait, &thread->waits)
                wait->fatal |= !proved || thread->role == ROLE_ANY_REQUEST;
        }
    }
}

void find_deadlocks(struct job_status *job)
{
    struct release release = {.job = job,
                              .free = allocate(job->size, sizeof *release.free),
                              .sets_of = allocate(job->size, sizeof *release.sets_of)};
    for (uint32_t i = 0; i < job->awaited_sets.count; i++)
        EACH_RANK_IN (rank, &job->awaited_sets.items[i].ranks)
            *ARRAY_PUSH(&release.sets_of[rank]) = i;
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (wait, &thread->waits)
                *ARRAY_PUSH(&job->awaited_sets.items[wait->set].waiters) = rank;
    find_blocked(&release, STUCK);
    find_blocked(&release, POSSIBLY_STUCK);
    job->deadlocks = find_cycles(job, STUCK, &(rank_list){0});
    job->possible_deadlocks = find_cycles(job, POSSIBLY_STUCK, &job->deadlocks.ranks);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_FREE(&release.sets_of[rank]);
    ARRAY_FREE(&release.freed);
    free(release.sets_of);
    free(release.free);
}
