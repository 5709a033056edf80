/* Which ranks can never go on. All are presumed stuck, and each one that might yet go on frees
 * those that it could serve, until nothing changes. */
#include "hang/job.h"

static bool is_lost(const struct party *party)
{
    return party->any ? !party->free : party->free < party->size;
}

/* The call has outlasted the last move of the party, so whatever MPI can do alone has been done. */
static bool has_outlasted(const struct job *job, const struct thread *thread,
                          const struct party *party)
{
    return thread->stalled && thread->seen_ns - party->settled_ns >= job->options.stall_ns / 2;
}

static bool proves_alone(const struct job *job, const struct wait *wait)
{
    return wait->certain && wait->necessary && is_lost(&job->parties.items[wait->party]);
}

/* A call that has not returned lacks something, so it is stuck if nobody can supply any of it. */
static bool is_hopeless(const struct job *job, const struct thread *thread, const struct wait *wait,
                        enum fate fate)
{
    const struct party *party = &job->parties.items[wait->party];
    if (party->free)
        return false;
    if (fate == STUCK)
        return wait->certain && !thread->in_company && has_outlasted(job, thread, party);
    return has_outlasted(job, thread, party) || (!job->running && wait->certain);
}

static bool is_stuck(const struct job *job, const struct thread *thread, enum fate fate)
{
    if (thread->activity != FINALIZING &&
        (thread->activity != IN_CALL || thread->manner == POLLS || !is_examined(job, thread)))
        return false;
    bool needs_one = thread->role == ROLE_ANY_REQUEST;
    bool all = thread->waits.count && !thread->open_ended &&
               !(thread->transferring && (needs_one || fate == STUCK));
    ARRAY_EACH (wait, &thread->waits) {
        if (proves_alone(job, wait) && !needs_one)
            return true;
        all &= proves_alone(job, wait) || is_hopeless(job, thread, wait, fate);
    }
    return all;
}

/* Under MPI_THREAD_MULTIPLE, a thread that has made no call so far may still make one. */
static bool rank_is_stuck(const struct job *job, const struct rank *rank, enum fate fate)
{
    if (rank->died || rank->moved || (rank->threaded && !rank->finalized && fate == STUCK))
        return false;
    ARRAY_EACH (thread, &rank->threads)
        if (!is_stuck(job, thread, fate))
            return false;
    return true;
}

struct release {
    struct job *job;
    enum fate fate;
    bool *free;
    ARRAY(uint32_t) * parties_of; /* by rank */
    ARRAY(uint32_t) freed;        /* whose parties are yet to hear of it */
};

static void reconsider(struct release *self, uint32_t number)
{
    const struct rank *rank = &self->job->ranks[number];
    if (self->free[number] || never_serves(rank) || rank_is_stuck(self->job, rank, self->fate))
        return;
    self->free[number] = true;
    *ARRAY_PUSH(&self->freed) = number;
}

static void settle_fate(struct release *self, enum fate fate)
{
    struct job *job = self->job;
    self->fate = fate;
    memset(self->free, 0, job->size * sizeof *self->free);
    ARRAY_EACH (party, &job->parties)
        party->free = 0;
    for (uint32_t rank = 0; rank < job->size; rank++)
        reconsider(self, rank);
    while (self->freed.count) {
        uint32_t rank = self->freed.items[--self->freed.count];
        ARRAY_EACH (index, &self->parties_of[rank]) {
            struct party *party = &job->parties.items[*index];
            if (++party->free == 1 || party->free == party->size)
                ARRAY_EACH (waiter, &party->waiters)
                    reconsider(self, *waiter);
        }
    }
    for (uint32_t number = 0; number < job->size; number++) {
        struct rank *rank = &job->ranks[number];
        if (self->free[number] || rank->fate >= fate || !rank_is_stuck(job, rank, fate))
            continue;
        rank->fate = fate;
        ARRAY_EACH (thread, &rank->threads) {
            bool proved = false;
            ARRAY_EACH (wait, &thread->waits)
                proved |= wait->fatal = proves_alone(job, wait);
            ARRAY_EACH (wait, &thread->waits)
                wait->fatal |= !proved || thread->role == ROLE_ANY_REQUEST;
        }
    }
}

void find_deadlocks(struct job *job)
{
    struct release release = {.job = job,
                              .free = allocate(job->size, sizeof *release.free),
                              .parties_of = allocate(job->size, sizeof *release.parties_of)};
    for (uint32_t i = 0; i < job->parties.count; i++)
        EACH_RANK_IN (rank, &job->parties.items[i].ranks)
            *ARRAY_PUSH(&release.parties_of[rank]) = i;
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (wait, &thread->waits)
                *ARRAY_PUSH(&job->parties.items[wait->party].waiters) = rank;
    settle_fate(&release, STUCK);
    settle_fate(&release, POSSIBLY_STUCK);
    job->deadlocks = find_cycles(job, STUCK, &(rank_list){0});
    job->possible_deadlocks = find_cycles(job, POSSIBLY_STUCK, &job->deadlocks.ranks);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_FREE(&release.parties_of[rank]);
    ARRAY_FREE(&release.freed);
    free(release.parties_of);
    free(release.free);
}
