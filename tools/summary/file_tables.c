/* The files of MPI-IO. A profile does not tell whether ranks used a file at the same time, so the
 * bandwidth of all together is known only to lie between the two figures that are shown. */
#include "tools/summary/tables.h"

static const char *file_name(const struct summary *summary, uint32_t file)
{
    const char *name = names_text(&summary->files.names, file);
    return name[0] ? name : "(other files)";
}

static int longest_first(const void *left, const void *right, void *summary)
{
    const struct file_total *a = left, *b = right;
    return ORDER(b->ns, a->ns) ?: strcmp(file_name(summary, a->file), file_name(summary, b->file));
}

static void add_transfers(struct table *table, const struct file_figures *figures)
{
    table_integer(table, figures->count);
    table_integer(table, figures->bytes);
    table_real(table, ratio(figures->bytes, figures->count));
}

static void add_file(struct table *table, const struct file_total *total,
                     const struct summary *summary)
{
    uint64_t bytes = total->figures[FILE_READ].bytes + total->figures[FILE_WRITE].bytes;
    table_text(table, file_name(summary, total->file));
    table_integer(table, total->ranks);
    add_transfers(table, &total->figures[FILE_READ]);
    add_transfers(table, &total->figures[FILE_WRITE]);
    table_real(table, in_seconds(total->ns));
    table_real(table, in_seconds(total->max_ns));
    table_real(table, ratio(bytes, in_seconds(total->ns)));
    table_real(table, ratio(bytes, in_seconds(total->max_ns)));
}

struct table files_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"File", "name", COLUMN_TEXT, false},
        {"Ranks", "ranks", COLUMN_COUNT, false},
        {NULL, "reads", COLUMN_COUNT, false},
        {"Read", "read_bytes", COLUMN_BYTES, false},
        {"Per read", NULL, COLUMN_BYTES, false},
        {NULL, "writes", COLUMN_COUNT, false},
        {"Written", "written_bytes", COLUMN_BYTES, false},
        {"Per write", NULL, COLUMN_BYTES, false},
        {"Time", "seconds", COLUMN_SECONDS, false},
        {NULL, "max_seconds", COLUMN_SECONDS, false},
        {"One rank", "rank_bytes_per_s", COLUMN_BANDWIDTH, false},
        {"All, at most", "max_bytes_per_s", COLUMN_BANDWIDTH, false},
        {0},
    };
    struct table table = {.columns = columns};
    size_t count = summary->files.list.count;
    struct file_total *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = summary->files.list.items[i];
    qsort_r(sorted, count, sizeof *sorted, longest_first, (void *)summary);
    for (size_t i = 0; i < count; i++)
        add_file(&table, &sorted[i], summary);
    free(sorted);
    return table;
}

static void add_sizes(struct table *table, const struct summary *summary, struct file_size_key key)
{
    for (key.bin = PROFILE_NO_SIZE + 1; key.bin < PROFILE_BINS; key.bin++) {
        const struct file_figures *figures = map_find(&summary->files.sizes, &key);
        if (!figures)
            continue;
        table_text(table, file_name(summary, key.file));
        table_text(table, key.operation == FILE_READ ? "read" : "write");
        table_integer(table, least_bytes(key.bin));
        table_integer(table, least_bytes(key.bin + 1));
        table_integer(table, figures->count);
        table_integer(table, figures->bytes);
        table_real(table, in_seconds(figures->ns));
    }
}

struct table file_sizes_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"File", "name", COLUMN_TEXT, false},
        {"Operation", "operation", COLUMN_TEXT, false},
        {"Size from", "from_bytes", COLUMN_BYTES, false},
        {"to below", "below_bytes", COLUMN_BYTES, false},
        {"Count", "count", COLUMN_COUNT, false},
        {"Bytes", "bytes", COLUMN_BYTES, false},
        {"Time", "seconds", COLUMN_SECONDS, false},
        {0},
    };
    struct table table = {.columns = columns};
    ARRAY_EACH (total, &summary->files.list)
        for (uint32_t operation = FILE_READ; operation <= FILE_WRITE; operation++)
            add_sizes(&table, summary, (struct file_size_key){total->file, operation, 0});
    return table;
}
