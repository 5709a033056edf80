#include "summary/summary.h"

#include "calls/traits.h"
#include "report/progress.h"

static void add_counters(struct summary *summary, const struct summary_rank *rank)
{
    const struct profile_rank *figures = &rank->figures;
    struct profile_rank *sum = &summary->sum.figures;
    summary->sum.calls += rank->calls;
    summary->sum.bytes += rank->bytes;
    sum->elapsed_ns += figures->elapsed_ns;
    sum->mpi_ns += figures->mpi_ns;
    sum->traced_calls += figures->traced_calls;
    sum->dropped_calls += figures->dropped_calls;
    sum->unfinished_calls += figures->unfinished_calls;
    sum->paired_messages += figures->paired_messages;
    sum->outside_messages += figures->outside_messages;
    sum->ambiguous_messages += figures->ambiguous_messages;
    summary->sum.startup_ns += rank->startup_ns;
    summary->sum.run_mpi_ns += rank->run_mpi_ns;
    summary->sum.run_ns += rank->run_ns;
    summary->has_uncounted_threads |= figures->threads > (figures->concurrent_threads ?: 1);
    summary->timed_mpi_ns += figures->elapsed_ns ? rank->run_mpi_ns : 0;
    RAISE(summary->longest_elapsed_ns, figures->elapsed_ns);
}

static void add_gaps(struct summary *summary, const struct profile_rank *rank)
{
    const bool has[RANK_GAPS] = {
        [NO_DATA] = rank->ending == ENDING_ABSENT,
        [EARLY_END] = rank->ending == ENDING_CUT_SHORT,
        [UNFINISHED_CALLS] = rank->unfinished_calls,
        [SEVERAL_THREADS] = rank->concurrent_threads > 1,
        [DROPPED_CALLS] = rank->dropped_calls,
        [OUTSIDE_MESSAGES] = rank->outside_messages,
        [AMBIGUOUS_MESSAGES] = rank->ambiguous_messages,
    };
    for (int gap = 0; gap < RANK_GAPS; gap++)
        if (has[gap])
            rank_list_add(&summary->ranks_with[gap], rank->rank, rank->rank);
}

/* Text files name their functions only as they are read. */
static void class_functions(struct summary *summary)
{
    const profile_texts *functions = &summary->job->functions;
    while (summary->is_startup.count < functions->count) {
        unsigned traits = traits_of_function(functions->items[summary->is_startup.count]).traits;
        *ARRAY_PUSH(&summary->is_startup) = traits & TRAIT_INITIALIZES;
    }
}

/* Text files do not tell the start-up of every rank, so theirs stays in. */
static void leave_out_startup(const struct summary *summary, struct summary_rank *rank)
{
    const struct profile_rank *figures = &rank->figures;
    if (!summary->source->format->is_complete)
        rank->startup_ns = 0;
    LOWER(rank->startup_ns, figures->mpi_ns);
    LOWER(rank->startup_ns, figures->elapsed_ns);
    rank->run_mpi_ns = figures->mpi_ns - rank->startup_ns;
    rank->run_ns = (figures->elapsed_ns - rank->startup_ns) * (figures->concurrent_threads ?: 1);
}

static void add_by_path_and_group(struct summary *summary, const struct profile_rank *rank)
{
    if (!summary->source->format->has_sites)
        return;
    const struct grouped_site *sites = summary->groups.sites.items;
    struct profile_rank regrouped = {.rank = rank->rank};
    ARRAY_EACH (row, &rank->rows)
        *ARRAY_PUSH(&regrouped.rows) = *row;
    ARRAY_EACH (row, &regrouped.rows)
        row->site = sites[row->site].same_path;
    totals_add(&summary->paths, &regrouped);
    ARRAY_EACH (row, &regrouped.rows)
        row->site = sites[row->site].group;
    totals_add(&summary->sites, &regrouped);
    ARRAY_FREE(&regrouped.rows);
}

static void share_out_sites(struct summary *summary)
{
    for (enum profile_row_kind kind = ROW_CALL; kind <= ROW_MARKER; kind++) {
        total_list paths = totals_list(&summary->paths, kind, ORDER_BY_TIME, summary->job);
        ARRAY_EACH (path, &paths) {
            struct total_key key = path->key;
            key.site = group_of(&summary->groups, key.site);
            path_shares *shares = map_at(&summary->shares, &key, NULL);
            *ARRAY_PUSH(shares) = (struct path_share){path->key.site, path->ns};
        }
        ARRAY_FREE(&paths);
    }
}

static void add_rank(struct summary *summary, const struct profile_rank *rank)
{
    struct summary_rank *entry = ARRAY_PUSH(&summary->ranks);
    entry->figures = *rank;
    memset(&entry->figures.rows, 0, sizeof rank->rows);
    memset(&entry->figures.peers, 0, sizeof rank->peers);
    memset(&entry->figures.files, 0, sizeof rank->files);
    entry->figures.host = *rank->host ? names_keep(&summary->hosts, rank->host) : NULL;
    entry->has_calls = rank_list_contains(&summary->source->with_calls, rank->rank);
    class_functions(summary);
    ARRAY_EACH (row, &rank->rows) {
        if (row->kind == ROW_CALL) {
            entry->calls += row->calls;
            entry->bytes += row->bytes;
            *(summary->is_startup.items[row->function] ? &entry->startup_ns : &summary->calls_ns) +=
                row->ns;
        }
    }
    leave_out_startup(summary, entry);
    add_counters(summary, entry);
    add_gaps(summary, rank);
    totals_add(&summary->functions, rank);
    add_by_path_and_group(summary, rank);
    totals_add(&summary->sizes, rank);
    totals_add(&summary->regions, rank);
    totals_add(&summary->region_calls, rank);
    file_totals_add(&summary->files, rank);
    ARRAY_EACH (peer, &rank->peers) {
        struct profile_peer *total = map_at(&summary->peers, &peer->rank, NULL);
        total->rank = peer->rank;
        total->messages += peer->messages;
        total->bytes += peer->bytes;
    }
}

bool summary_make(struct summary *summary, const struct profile_source *source,
                  const rank_list *ranks, const struct grouping *grouping, struct error *error)
{
    const struct profile_job *job = source->job;
    *summary = (struct summary){
        .source = source,
        .job = job,
        .groups = groups_make(job->sites.items, job->sites.count, &job->links, grouping),
        .functions = TOTALS(BY_FUNCTION),
        .sites = TOTALS(BY_FUNCTION | BY_SITE),
        .paths = TOTALS(BY_FUNCTION | BY_SITE),
        .shares = MAP_OF(struct total_key, path_shares),
        .sizes = TOTALS(BY_FUNCTION | BY_BIN),
        .regions = TOTALS(BY_REGION),
        .region_calls = TOTALS(BY_REGION | BY_FUNCTION),
        .files = NO_FILE_TOTALS,
        .peers = MAP_OF(uint32_t, struct profile_peer)};
    ARRAY_EACH (range, &source->ranks) {
        for (uint32_t number = range->first; number <= range->last; number++) {
            if (!rank_list_contains(ranks, number))
                continue;
            const struct profile_rank *rank =
                source->format->read_rank(source->state, number, error);
            if (!rank)
                return false;
            add_rank(summary, rank);
            progress_show("reading ranks", number, source->job->rank_count);
        }
    }
    progress_clear();
    share_out_sites(summary);
    return true;
}

void summary_free(struct summary *summary)
{
    ARRAY_FREE(&summary->ranks);
    ARRAY_FREE(&summary->is_startup);
    map_free(&summary->functions.map);
    map_free(&summary->sites.map);
    map_free(&summary->paths.map);
    for (size_t i = 0; i < summary->shares.count; i++)
        ARRAY_FREE((path_shares *)map_value(&summary->shares, i));
    map_free(&summary->shares);
    groups_free(&summary->groups);
    map_free(&summary->sizes.map);
    map_free(&summary->regions.map);
    map_free(&summary->region_calls.map);
    map_free(&summary->peers);
    file_totals_free(&summary->files);
    names_free(&summary->hosts);
    for (int gap = 0; gap < RANK_GAPS; gap++)
        ARRAY_FREE(&summary->ranks_with[gap]);
}

const path_shares *paths_of(const struct summary *summary, const struct total *site)
{
    return map_find(&summary->shares, &site->key);
}

bool has_indirect_calls(const struct summary *summary)
{
    for (size_t i = 0; i < summary->paths.map.count; i++) {
        const struct total_key *key = map_key(&summary->paths.map, i);
        if (key->kind == ROW_CALL && is_indirect(&summary->groups, key->site))
            return true;
    }
    return false;
}

bool starts_or_ends_mpi(const char *function)
{
    return traits_of_function(function).traits & (TRAIT_INITIALIZES | TRAIT_FINALIZES);
}
