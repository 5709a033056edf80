/* What each rank tells rank 0 at the end: its locations, and its profile. */
#include "finish/root.h"
#include "profile/writer.h"

void send_locations(struct rank_work *rank)
{
    struct buffer message = {0};
    buffer_put_text(&message, rank->error.text);
    buffer_put_number(&message, !rank->can_write);
    struct buffer node = {0};
    const char *host = rank->present ? rank->figures.host : "unknown";
    buffer_append(&node, host, strlen(host) + 1);
    buffer_put_number(&node, rank->clock_identity);
    buffer_put_bytes(&message, node.bytes, node.size);
    buffer_free(&node);
    buffer_append(&message, rank->locations.items,
                  rank->locations.count * sizeof *rank->locations.items);
    rank_send(rank, 0, message);
}

void receive_locations(struct rank_work *rank, uint32_t from, struct cursor *message)
{
    struct root_work *root = rank->job->root;
    const char *failure = cursor_text(message);
    if (failure[0])
        fail(&root->archive_error, "%s", failure);
    root->ranks[from].needs_files = cursor_number(message);
    struct cursor node = cursor_bytes(message);
    root->ranks[from].node = names_add(&root->nodes, node.next, node.left);
    if (root->ranks[from].needs_files)
        ARRAY_PUSH(&root->locations)->rank = from;
    while (message->left)
        cursor_read(message, ARRAY_PUSH(&root->locations), sizeof(struct location_report));
}

static uint32_t profile_number(const struct rank_work *rank, enum entry_kind kind, uint64_t number)
{
    return ((const struct usage *)map_find(&rank->usages, &(uint64_t){usage_key(kind, number)}))
        ->in_profile;
}

static uint64_t ns_in(const struct rank_work *rank, uint64_t ticks)
{
    double ns = (double)(int64_t)ticks * rank->timeline.ns_per_tick + 0.5;
    return ns > 0 && ns < 0x1p62 ? (uint64_t)ns : 0;
}

/* A rank that was cut off recorded until its last sign of life, or the job's if it was in a call.
 */
static uint64_t elapsed_ns(const struct rank_work *rank, bool with_provisional)
{
    const struct gate_state *gate = &rank->gate;
    uint64_t ns =
        ns_in(rank, gate->recorded_ticks + (with_provisional ? gate->provisional_ticks : 0));
    if (gate->scope == SCOPE_NONE || (gate->scope == SCOPE_PROVISIONAL && !with_provisional))
        return ns;
    uint64_t last_ns = timeline_ns(&rank->timeline, rank->last_ticks),
             job_end_ns = rank->timeline.job_end_ns;
    return ns + ns_in(rank, ticks_between(gate->since_ticks, rank->last_ticks)) +
           (rank->figures.unfinished_calls && job_end_ns > last_ns ? job_end_ns - last_ns : 0);
}

static void add_rows(const struct rank_work *rank, struct profile_rank *figures,
                     bool with_provisional)
{
    uint64_t nested_ns = 0;
    for (size_t i = 0; i < rank->tallies.map.count; i++) {
        uint64_t site;
        bool provisional;
        struct profile_row row = tally_row(&rank->tallies, i, &site, &provisional);
        row.ns = ns_in(rank, row.ns);
        /* A row can fall below zero only if the journal lost the call that a receive belongs to. */
        if ((provisional && !with_provisional) || (int64_t)row.calls < 0 ||
            !(row.calls | row.bytes | row.ns))
            continue;
        if (row.kind == ROW_PEER && site < rank->job->size)
            *ARRAY_PUSH(&figures->peers) = (struct profile_peer){site, row.calls, row.bytes};
        nested_ns += row.kind == ROW_NESTED ? row.ns : 0;
        if (row.kind > ROW_MARKER)
            continue;
        figures->mpi_ns += row.kind == ROW_CALL ? row.ns : 0;
        row.site = profile_number(rank, ENTRY_SITE, site);
        row.function =
            row.kind == ROW_CALL ? profile_number(rank, ENTRY_FUNCTION, row.function) : 0;
        row.region = row.region ? profile_number(rank, ENTRY_REGION, row.region) : 0;
        *ARRAY_PUSH(&figures->rows) = row;
    }
    figures->mpi_ns -= nested_ns < figures->mpi_ns ? nested_ns : figures->mpi_ns;
}

void send_profile(struct rank_work *rank)
{
    struct profile_rank figures = rank->figures;
    bool with_provisional = !(rank->job->flags & JOB_STARTED);
    if (rank->job->flags & JOB_NO_ARCHIVE)
        figures.traced_calls = figures.paired_messages = figures.outside_messages =
            figures.ambiguous_messages = 0;
    if (!rank->present)
        figures.host = "";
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
    rank_send(rank, 0, message);
}

void receive_profile(struct rank_work *rank, uint32_t from, struct cursor *message)
{
    (void)from;
    struct root_work *root = rank->job->root;
    uint64_t sums[SUMS];
    cursor_read(message, sums, sizeof sums);
    for (int i = 0; i < SUMS; i++)
        root->sums[i] += sums[i];
    if (root->profile_writer)
        profile_append(root->profile_writer, message->next, message->left);
}
