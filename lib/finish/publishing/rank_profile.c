/* A rank's share of the profile, which it sends to rank 0. */
#include "finish/names/references.h"
#include "finish/publishing/publication.h"
#include "finish/reports.h"
#include "profile/writer.h"

static uint64_t ns_in(const struct finishing_rank *rank, uint64_t ticks)
{
    double ns = (double)(int64_t)ticks * rank_timeline(rank)->scale.ns_per_tick + 0.5;
    return ns > 0 && ns < 0x1p62 ? (uint64_t)ns : 0;
}

/* From a moment of the rank until its calls that never returned end. */
static uint64_t ns_until_end(const struct finishing_rank *rank, uint64_t ticks)
{
    uint64_t last_ns = timeline_ns(rank_timeline(rank), rank->survey->last_ticks),
             end_ns = end_of_unfinished_calls(rank);
    return ns_in(rank, ticks_between(ticks, rank->survey->last_ticks)) +
           (rank->survey->unfinished_calls.list.count && end_ns > last_ns ? end_ns - last_ns : 0);
}

static uint64_t elapsed_ns(const struct finishing_rank *rank, bool with_provisional)
{
    const struct gate_state *gate = &rank->survey->gate;
    uint64_t ns =
        ns_in(rank, gate->recorded_ticks + (with_provisional ? gate->provisional_ticks : 0));
    if (gate->scope == SCOPE_NONE || (gate->scope == SCOPE_PROVISIONAL && !with_provisional))
        return ns;
    return ns + ns_until_end(rank, gate->since_ticks);
}

/* The recording stops early in MPI_Finalize, which goes on until the last rank has come. */
static uint64_t rest_of_finalize_ns(const struct finishing_rank *rank)
{
    const struct timeline *timeline = rank_timeline(rank);
    uint64_t stopped_ns = timeline_ns(timeline, rank->survey->gate.since_ticks);
    return rank->survey->gate.scope == SCOPE_NONE && timeline->job_end_ns > stopped_ns
               ? timeline->job_end_ns - stopped_ns
               : 0;
}

static void add_row(const struct finishing_rank *rank, struct profile_rank *figures,
                    struct profile_row row, uint64_t site)
{
    figures->mpi_ns += row.kind == ROW_CALL ? row.ns : 0;
    row.site = reference_to(rank, ENTRY_SITE, site).in_profile;
    row.function =
        row.kind == ROW_CALL ? reference_to(rank, ENTRY_FUNCTION, row.function).in_profile : 0;
    row.region = row.region ? reference_to(rank, ENTRY_REGION, row.region).in_profile : 0;
    *ARRAY_PUSH(&figures->rows) = row;
}

static void add_file_row(const struct finishing_rank *rank, struct profile_rank *figures,
                         struct profile_row row, uint64_t number)
{
    const struct names *files = &rank->survey->files;
    const char *name = number && number <= files->list.count ? names_text(files, number - 1) : "";
    if (row.function < FILE_OPERATIONS)
        *ARRAY_PUSH(&figures->files) =
            (struct profile_file_row){name, row.function, row.bin, row.calls, row.bytes, row.ns};
}

static struct extremes extremes_in_ns(const struct finishing_rank *rank, struct extremes ticks,
                                      uint64_t more_ns)
{
    if (!extremes_are_known(ticks))
        return ticks;
    struct extremes ns = extremes_of(ns_in(rank, ticks.longest) + more_ns);
    ns.shortest = ns_in(rank, ticks.shortest) + more_ns;
    return ns;
}

static void add_rows(const struct finishing_rank *rank, struct profile_rank *figures,
                     bool with_provisional)
{
    uint64_t nested_ns = 0;
    for (size_t i = 0; i < rank->survey->tallies.map.count; i++) {
        uint64_t site;
        bool provisional;
        struct profile_row row = tally_row(&rank->survey->tallies, i, &site, &provisional);
        row.ns = ns_in(rank, row.ns);
        /* A row can fall below zero only if the journal lost the call that a receive belongs to. */
        if ((provisional && !with_provisional) || (int64_t)row.calls < 0 ||
            !(row.calls | row.bytes | row.ns))
            continue;
        if (row.kind == ROW_PEER && site < rank->job->size)
            *ARRAY_PUSH(&figures->peers) = (struct profile_peer){site, row.calls, row.bytes};
        nested_ns += row.kind == ROW_NESTED ? row.ns : 0;
        if (row.kind == ROW_FILE)
            add_file_row(rank, figures, row, site);
        bool finalizes = row.kind == ROW_CALL && row.function == rank->survey->finalize_function;
        uint64_t rest_ns = finalizes ? rest_of_finalize_ns(rank) : 0;
        row.ns += rest_ns;
        figures->elapsed_ns += rest_ns;
        row.extremes = extremes_in_ns(rank, row.extremes, rest_ns);
        if (row.kind == ROW_OPEN_AT_END) {
            row.kind = ROW_REGION;
            row.calls = 0;
            row.extremes = (struct extremes){0};
            row.ns = rest_of_finalize_ns(rank);
        }
        if (row.kind <= ROW_MARKER)
            add_row(rank, figures, row, site);
    }
    ARRAY_EACH (call, &rank->survey->unfinished_calls.list) {
        struct profile_row row = unfinished_row(call);
        row.ns = ns_until_end(rank, event_begin(call));
        if (with_provisional || slot_scope(call) != SCOPE_PROVISIONAL)
            add_row(rank, figures, row, event_site(call));
    }
    figures->mpi_ns -= nested_ns < figures->mpi_ns ? nested_ns : figures->mpi_ns;
}

void send_profile(struct finishing_rank *rank)
{
    const struct survey *survey = rank->survey;
    struct profile_rank figures = *rank->written;
    if (rank->job->rounds.flags & JOB_NO_ARCHIVE)
        figures = (struct profile_rank){.threads = figures.threads, .usage = figures.usage};
    figures.rank = rank->rank;
    figures.concurrent_threads = survey->concurrent_threads;
    figures.ending = survey->ending;
    figures.host = survey->present ? survey->host : "";
    figures.dropped_calls = survey->dropped_calls;
    figures.unfinished_calls = survey->unfinished_calls.list.count;
    bool with_provisional = !(rank->job->rounds.flags & JOB_STARTED);
    figures.elapsed_ns = elapsed_ns(rank, with_provisional);
    add_rows(rank, &figures, with_provisional);
    uint64_t calls = 0;
    ARRAY_EACH (row, &figures.rows)
        calls += row->kind == ROW_CALL ? row->calls : 0;
    uint64_t sums[SUMS] = {[SUM_PROFILED] = calls,
                           [SUM_TRACED] = figures.traced_calls,
                           [SUM_DROPPED] = figures.dropped_calls,
                           [SUM_UNFINISHED] = figures.unfinished_calls,
                           [SUM_PAIRED] = figures.paired_messages,
                           [SUM_OUTSIDE] = figures.outside_messages,
                           [SUM_AMBIGUOUS] = figures.ambiguous_messages,
                           [SUM_ABSENT] = figures.ending == ENDING_ABSENT};
    struct buffer message = {0};
    buffer_append(&message, sums, sizeof sums);
    profile_encode_rank(&figures, &message);
    ARRAY_FREE(&figures.rows);
    ARRAY_FREE(&figures.peers);
    ARRAY_FREE(&figures.files);
    report_to_rank_zero(rank, REPORT_PROFILE, message);
}

void receive_profile(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    (void)from;
    struct publication *publication = rank->job->publication;
    uint64_t sums[SUMS];
    cursor_read(message, sums, sizeof sums);
    for (int i = 0; i < SUMS; i++)
        publication->sums[i] += sums[i];
    if (publication->profile_writer)
        profile_append(publication->profile_writer, message->next, message->left);
}
