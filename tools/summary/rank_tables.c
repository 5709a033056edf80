#include "tools/summary/tables.h"

#include <math.h>

/* clang-format off */
#define RANK_COLUMNS                                      \
    {"Rank", "rank", COLUMN_ID, false},                   \
    {"Recorded", "elapsed_s", COLUMN_SECONDS, false},     \
    {"Start-up", "startup_s", COLUMN_SECONDS, false},     \
    {NULL, "mpi_s", COLUMN_SECONDS, false},               \
    {"In MPI", NULL, COLUMN_SECONDS, false},              \
    {"Share", "mpi_share", COLUMN_PERCENT, false},        \
    {"Outside MPI", NULL, COLUMN_SECONDS, false},         \
    {"Calls", "calls", COLUMN_COUNT, false},              \
    {"Bytes", "bytes", COLUMN_BYTES, false},              \
    {"Host", "host", COLUMN_TEXT, false}
/* clang-format on */

static void add_rank(struct table *table, const struct summary_rank *rank)
{
    const struct profile_rank *figures = &rank->figures;
    uint64_t elapsed_ns = figures->elapsed_ns, mpi_ns = figures->mpi_ns;
    bool is_present = figures->ending != ENDING_ABSENT;
    bool has_outside_time = elapsed_ns && rank->run_ns >= rank->run_mpi_ns;
    table_integer(table, figures->rank);
    table_real(table, rank->has_calls || elapsed_ns ? in_seconds(elapsed_ns) : NAN);
    table_real(table, rank->startup_ns ? in_seconds(rank->startup_ns) : NAN);
    table_real(table, is_present ? in_seconds(mpi_ns) : NAN);
    table_real(table, is_present ? in_seconds(rank->run_mpi_ns) : NAN);
    table_real(table, ratio(rank->run_mpi_ns, rank->run_ns));
    table_real(table, has_outside_time ? in_seconds(rank->run_ns - rank->run_mpi_ns) : NAN);
    table_integer_if(table, rank->has_calls, rank->calls);
    table_integer_if(table, rank->has_calls, rank->bytes);
    table_text(table, figures->host);
}

struct table ranks_table(const struct summary *summary)
{
    static const char *const endings[] = {[ENDING_FINALIZED] = "finalized",
                                          [ENDING_CUT_SHORT] = "cut short",
                                          [ENDING_ABSENT] = "absent"};
    static const struct column columns[] = {
        RANK_COLUMNS,
        {"Ending", "ending", COLUMN_TEXT, false},
        {NULL, "threads", COLUMN_COUNT, false},
        {"Traced", "traced", COLUMN_COUNT, false},
        {"Dropped", "dropped", COLUMN_COUNT, false},
        {NULL, "unfinished", COLUMN_COUNT, false},
        {NULL, "paired_messages", COLUMN_COUNT, false},
        {NULL, "outside_messages", COLUMN_COUNT, false},
        {NULL, "ambiguous_messages", COLUMN_COUNT, false},
        {0},
    };
    struct table table = {.columns = columns};
    ARRAY_EACH (rank, &summary->ranks) {
        const struct profile_rank *figures = &rank->figures;
        add_rank(&table, rank);
        table_text(&table, endings[figures->ending]);
        uint64_t counts[] = {figures->threads,           figures->traced_calls,
                             figures->dropped_calls,     figures->unfinished_calls,
                             figures->paired_messages,   figures->outside_messages,
                             figures->ambiguous_messages};
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            table_integer_if(&table, rank->has_calls && summary->source->format->is_complete,
                             counts[i]);
    }
    return table;
}

static int by_mpi_time(const void *a, const void *b)
{
    const struct summary_rank *left = a, *right = b;
    return ORDER(left->run_mpi_ns, right->run_mpi_ns)
               ?: ORDER(left->figures.rank, right->figures.rank);
}

struct table notable_ranks_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"MPI time", NULL, COLUMN_TEXT, false}, RANK_COLUMNS, {0}};
    static const char *const words[NOTABLE_RANKS] = {"least", "median", "most"};
    struct table table = {.columns = columns};
    ARRAY(struct summary_rank) sorted = {0};
    ARRAY_EACH (rank, &summary->ranks)
        if (rank->figures.ending != ENDING_ABSENT)
            *ARRAY_PUSH(&sorted) = *rank;
    ARRAY_SORT(&sorted, by_mpi_time);
    bool covers_job = sorted.count == summary->job->rank_count;
    for (int which = 0; sorted.count > 1 && which < NOTABLE_RANKS; which++) {
        if (which == NOTABLE_MEDIAN && sorted.count == 2)
            continue;
        table_text(&table, words[which]);
        const struct summary_rank *chosen = &sorted.items[notable_index(which, sorted.count)];
        const struct profile_rank *stated = covers_job ? summary->source->notable[which] : NULL;
        ARRAY_EACH (rank, &sorted)
            if (stated && rank->figures.rank == stated->rank)
                chosen = rank;
        add_rank(&table, chosen);
    }
    ARRAY_FREE(&sorted);
    return table;
}

struct table losses_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Rank", "rank", COLUMN_ID, false},
        {"Calls traced", "traced", COLUMN_COUNT, false},
        {"Dropped", "dropped", COLUMN_COUNT, false},
        {"Unfinished", "unfinished", COLUMN_COUNT, false},
        {0},
    };
    struct table table = {.columns = columns};
    ARRAY_EACH (rank, &summary->ranks) {
        const struct profile_rank *figures = &rank->figures;
        if (!figures->dropped_calls && !figures->unfinished_calls)
            continue;
        table_integer(&table, figures->rank);
        table_integer(&table, figures->traced_calls);
        table_integer(&table, figures->dropped_calls);
        table_integer(&table, figures->unfinished_calls);
    }
    return table;
}

static int by_bytes(const void *left, const void *right)
{
    const struct profile_peer *a = left, *b = right;
    return ORDER(b->bytes, a->bytes) ?: ORDER(a->rank, b->rank);
}

struct table peers_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Sent to rank", "to", COLUMN_ID, false},
        {"Messages", "messages", COLUMN_COUNT, false},
        {"Bytes", "bytes", COLUMN_BYTES, false},
        {0},
    };
    struct table table = {.columns = columns};
    ARRAY(struct profile_peer) peers = {0};
    for (size_t i = 0; i < summary->peers.count; i++)
        *ARRAY_PUSH(&peers) = *(const struct profile_peer *)map_value(&summary->peers, i);
    ARRAY_SORT(&peers, by_bytes);
    ARRAY_EACH (peer, &peers) {
        table_integer(&table, peer->rank);
        table_integer(&table, peer->messages);
        table_integer(&table, peer->bytes);
    }
    ARRAY_FREE(&peers);
    return table;
}
