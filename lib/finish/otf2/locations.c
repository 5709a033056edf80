#include "finish/otf2/locations.h"

#include "finish/reports.h"
#include "finish/survey/survey.h"

void send_locations(struct finishing_rank *rank, const struct location_report *locations,
                    size_t count)
{
    struct buffer message = {0}, node = {0};
    buffer_put_text(&message, rank->error.text);
    const char *host = rank->survey->present ? rank->survey->host : "unknown";
    buffer_append(&node, host, strlen(host) + 1);
    buffer_put_number(&node, rank->survey->clock_identity);
    buffer_put_bytes(&message, node.bytes, node.size);
    buffer_free(&node);
    usage_encode(&rank->written->usage, &message);
    buffer_put_number(&message, rank->survey->why_no_samples.code);
    buffer_put_text(&message, rank->survey->why_no_samples.text ?: "");
    buffer_append(&message, locations, count * sizeof *locations);
    report_to_rank_zero(rank, REPORT_LOCATIONS, message);
}

void receive_locations(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    struct finishing_job *job = rank->job;
    if (!job->locations)
        job->locations =
            allocate(1, sizeof *job->locations + job->size * sizeof(struct rank_report));
    struct location_table *table = job->locations;
    const char *failure = cursor_text(message);
    if (failure[0])
        fail(&table->failure, "%s", failure);
    struct cursor node = cursor_bytes(message);
    table->ranks[from].node = names_add(&table->nodes, node.next, node.left);
    table->ranks[from].usage = usage_decode(message);
    enum note_code code = cursor_number(message);
    const char *why = cursor_text(message);
    if (*why && (!table->why_no_samples.text || from < table->unsampled_rank)) {
        free(table->why_no_samples.text);
        table->why_no_samples = (struct note){code, copy_text(why)};
        table->unsampled_rank = from;
    }
    if (!message->left) {
        *ARRAY_PUSH(&table->ranks_without_files) = from;
        ARRAY_PUSH(&table->list)->rank = from;
    }
    while (message->left)
        cursor_read(message, ARRAY_PUSH(&table->list), sizeof(struct location_report));
}

void location_table_free(struct location_table *table)
{
    if (!table)
        return;
    free(table->why_no_samples.text);
    names_free(&table->nodes);
    ARRAY_FREE(&table->list);
    ARRAY_FREE(&table->ranks_without_files);
    free(table);
}
