#include "tools/export/export.h"

#include "tools/trace/labels.h"

static const struct column call_columns[] = {
    {.key = "rank", .kind = COLUMN_ID},
    {.key = "thread", .kind = COLUMN_ID},
    {.key = "begin_s", .kind = COLUMN_SECONDS},
    {.key = "end_s", .kind = COLUMN_SECONDS},
    {.key = "seconds", .kind = COLUMN_SECONDS},
    {.key = "name", .kind = COLUMN_TEXT},
    {.key = "kind", .kind = COLUMN_TEXT},
    {.key = "site", .kind = COLUMN_SITE},
    {.key = "depth", .kind = COLUMN_ID},
    {.key = "calls", .kind = COLUMN_COUNT},
    {.key = "bytes", .kind = COLUMN_BYTES},
    {.key = "peer", .kind = COLUMN_ID},
    {.key = "tag", .kind = COLUMN_ID},
    {.key = "communicator", .kind = COLUMN_ID},
    {.key = "unfinished", .kind = COLUMN_ID},
    {.key = "unpaired", .kind = COLUMN_COUNT},
    {.key = "ambiguous", .kind = COLUMN_COUNT},
    {.key = "io_file", .kind = COLUMN_TEXT},
    {.key = "caller", .kind = COLUMN_SITE},
    {.key = "path", .kind = COLUMN_TEXT},
    {0},
};

struct sheet {
    const struct export_job *job;
    struct table row;
    char **paths; /* for each site, once it is used */
};

static void write_call(void *context, uint32_t thread, const struct span *span)
{
    struct sheet *sheet = context;
    struct table *row = &sheet->row;
    const struct trace *trace = sheet->job->trace;
    const struct frame *site = &trace->sites.items[span->site];
    bool is_gap = span->region == TRACE_NONE;
    table_integer(row, trace->threads.items[thread].rank);
    table_integer(row, trace->threads.items[thread].number);
    table_real(row, in_seconds(span->begin_ns));
    table_real(row, in_seconds(span->end_ns));
    table_real(row, in_seconds(span->calls > 1 ? span->calls_ns : span->end_ns - span->begin_ns));
    table_text(row, region_name(trace, span->region));
    table_text(row, kind_of_span(trace, span));
    table_site(row, *site->file ? site : NULL);
    table_integer(row, span->depth);
    table_integer(row, is_gap ? 0 : (int64_t)span->calls);
    table_integer(row, (int64_t)span->bytes);
    table_integer_if(row, span->peer != TRACE_NONE, span->peer);
    table_integer_if(row, span->tag != TRACE_NONE, span->tag);
    table_integer_if(row, span->communicator != TRACE_NONE, span->communicator);
    table_integer(row, span->unfinished);
    table_integer(row, (int64_t)span->unpaired);
    table_integer(row, (int64_t)span->ambiguous);
    table_text(row, span->file);
    table_site(row, *site->file ? caller_frame(trace->groups, span->site) : NULL);
    if (span->site && !sheet->paths[span->site])
        sheet->paths[span->site] = path_label(trace->groups, span->site);
    table_text(row, sheet->paths[span->site]);
    table_print_csv_rows(row, sheet->job->out);
    table_free(row);
}

bool write_csv(const struct export_job *job, struct error *error)
{
    struct sheet sheet = {
        job, {.columns = call_columns}, allocate(job->trace->sites.count, sizeof(char *))};
    table_print_csv_heading(&sheet.row, job->out);
    bool whole = each_selected_span(job, write_call, &sheet, error);
    free_texts(sheet.paths, job->trace->sites.count);
    return whole;
}
