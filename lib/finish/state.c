#include "finish/state.h"

#include "journal/write/writer.h"

struct journal *rank_journal(struct finishing_rank *rank)
{
    struct journal_writer *own = rank->job->finishing->own;
    struct journal *journal =
        own ? journal_open_own(own, &rank->error)
            : journal_open(rank->job->journal_folder, rank->rank, &rank->error);
    if (journal && journal->definitions.steps.only_slow &&
        (rank->job->rounds.flags & JOB_SLOW_STEPS))
        journal->kept_steps = &rank->kept_steps;
    return journal;
}

void rank_send(struct finishing_rank *rank, uint32_t to, struct buffer message)
{
    struct exchange *exchange = rank->job->finishing->exchange;
    exchange->send(exchange, rank->rank, to, message);
}
