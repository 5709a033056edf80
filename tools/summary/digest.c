#include "tools/summary/digest.h"

#include "report/progress.h"

static void add_counters(struct digest *digest, const struct digest_rank *rank)
{
    const struct profile_rank *figures = &rank->figures;
    struct profile_rank *sum = &digest->sum.figures;
    digest->sum.calls += rank->calls;
    digest->sum.bytes += rank->bytes;
    sum->elapsed_ns += figures->elapsed_ns;
    sum->mpi_ns += figures->mpi_ns;
    sum->traced_calls += figures->traced_calls;
    sum->dropped_calls += figures->dropped_calls;
    sum->unfinished_calls += figures->unfinished_calls;
    sum->paired_messages += figures->paired_messages;
    sum->outside_messages += figures->outside_messages;
    sum->ambiguous_messages += figures->ambiguous_messages;
    digest->timed_mpi_ns += figures->elapsed_ns ? figures->mpi_ns : 0;
    if (figures->elapsed_ns > digest->longest_elapsed_ns)
        digest->longest_elapsed_ns = figures->elapsed_ns;
}

static void add_rank(struct digest *digest, const struct profile_rank *rank)
{
    struct digest_rank *entry = ARRAY_PUSH(&digest->ranks);
    entry->figures = *rank;
    memset(&entry->figures.rows, 0, sizeof rank->rows);
    memset(&entry->figures.peers, 0, sizeof rank->peers);
    entry->figures.host =
        *rank->host ? names_text(&digest->hosts, names_add_text(&digest->hosts, rank->host)) : NULL;
    entry->has_calls = rank_list_contains(&digest->source->with_calls, rank->rank);
    ARRAY_EACH (row, &rank->rows) {
        if (row->kind == ROW_CALL) {
            entry->calls += row->calls;
            entry->bytes += row->bytes;
            digest->calls_ns += row->ns;
        }
    }
    add_counters(digest, entry);
    totals_add(&digest->functions, rank);
    totals_add(&digest->sites, rank);
    totals_add(&digest->sizes, rank);
    totals_add(&digest->regions, rank);
    totals_add(&digest->region_calls, rank);
    ARRAY_EACH (peer, &rank->peers) {
        struct profile_peer *total = map_at(&digest->peers, &peer->rank, NULL);
        total->rank = peer->rank;
        total->messages += peer->messages;
        total->bytes += peer->bytes;
    }
}

bool digest_make(struct digest *digest, const struct source *source, const rank_list *ranks,
                 struct error *error)
{
    *digest = (struct digest){.source = source,
                              .job = source->job,
                              .functions = TOTALS(BY_FUNCTION),
                              .sites = TOTALS(BY_FUNCTION | BY_SITE),
                              .sizes = TOTALS(BY_FUNCTION | BY_BIN),
                              .regions = TOTALS(BY_REGION),
                              .region_calls = TOTALS(BY_REGION | BY_FUNCTION),
                              .peers = MAP_OF(uint32_t, struct profile_peer)};
    ARRAY_EACH (range, &source->ranks) {
        for (uint32_t number = range->first; number <= range->last; number++) {
            if (!rank_list_contains(ranks, number))
                continue;
            const struct profile_rank *rank = source->read_rank(source->state, number, error);
            if (!rank)
                return false;
            add_rank(digest, rank);
            progress_show("reading ranks", number, source->job->rank_count);
        }
    }
    progress_clear();
    return true;
}

void digest_free(struct digest *digest)
{
    ARRAY_FREE(&digest->ranks);
    map_free(&digest->functions.map);
    map_free(&digest->sites.map);
    map_free(&digest->sizes.map);
    map_free(&digest->regions.map);
    map_free(&digest->region_calls.map);
    map_free(&digest->peers);
    names_free(&digest->hosts);
}

bool starts_or_ends_mpi(const char *function)
{
    return !strcmp(function, "MPI_Init") || !strcmp(function, "MPI_Init_thread") ||
           !strcmp(function, "MPI_Finalize");
}

rank_list digest_ranks_that(const struct digest *digest, bool (*test)(const struct digest_rank *))
{
    rank_list list = {0};
    ARRAY_EACH (rank, &digest->ranks)
        if (test(rank))
            rank_list_add(&list, rank->figures.rank, rank->figures.rank);
    return list;
}
