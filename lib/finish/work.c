#include "finish/work.h"

struct journal *rank_journal(struct rank_work *rank)
{
    const struct finishing *finishing = rank->job->finishing;
    if (!rank->present)
        return NULL;
    struct error error = {0};
    struct journal *journal = finishing->own
                                  ? journal_open_own(finishing->own, &error)
                                  : journal_open(rank->job->journal_folder, rank->rank, &error);
    if (!journal)
        fail(&rank->error, "%s", error.text);
    return journal;
}

void rank_send(struct rank_work *rank, uint32_t to, struct buffer message)
{
    struct exchange *exchange = rank->job->finishing->exchange;
    exchange->send(exchange, rank->rank, to, message);
}

void rank_start(struct rank_work *rank, struct job_work *job, uint32_t number)
{
    /* Peers' runs arrive for all ranks of a process at once, so they share one allowance. */
    size_t share = SORTER_ITEMS / job->finishing->exchange->rank_count;
    *rank = (struct rank_work){.job = job,
                               .rank = number,
                               .tallies = NO_TALLIES,
                               .learned_sizes = MAP_OF(uint64_t, uint64_t),
                               .usages = MAP_OF(uint64_t, struct usage),
                               .comms = MAP_OF(uint32_t, struct comm_usage),
                               .digests = MAP_OF(uint32_t, struct digest),
                               .own_ends = {.scratch = &job->scratch,
                                            .error = &rank->error,
                                            .most_in_memory = SORTER_ITEMS},
                               .peers_ends = {.scratch = &job->scratch,
                                              .error = &rank->error,
                                              .most_in_memory = share > 64 ? share : 64},
                               .figures = {.rank = number, .ending = ENDING_ABSENT}};
}

void rank_free(struct rank_work *rank)
{
    for (size_t i = 0; i < rank->comms.count; i++)
        ARRAY_FREE(&((struct comm_usage *)map_value(&rank->comms, i))->collectives.list);
    tallies_free(&rank->tallies);
    map_free(&rank->usages);
    map_free(&rank->comms);
    map_free(&rank->digests);
    map_free(&rank->learned_sizes);
    id_set_free(&rank->lone);
    id_set_free(&rank->unsettled);
    id_set_free(&rank->unpaired);
    id_set_free(&rank->ambiguous);
    sorter_free(&rank->own_ends);
    sorter_free(&rank->peers_ends);
    catalog_free(&rank->catalog);
    ARRAY_FREE(&rank->locations);
    free((char *)rank->figures.host);
    free(rank->ring_folder);
}
