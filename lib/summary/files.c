#include "summary/files.h"

static void add_row(struct file_figures *figures, const struct profile_file_row *row)
{
    figures->count += row->count;
    figures->bytes += row->bytes;
    figures->ns += row->ns;
}

void file_totals_add(struct file_totals *files, const struct profile_rank *rank)
{
    ARRAY_EACH (row, &rank->files) {
        uint32_t file = names_add_text(&files->names, row->name);
        if (file == files->list.count)
            ARRAY_PUSH(&files->list)->file = file;
        struct file_total *total = &files->list.items[file];
        if (!total->ranks || total->last_rank != rank->rank) {
            total->ranks++;
            total->last_rank = rank->rank;
            total->last_rank_ns = 0;
        }
        total->ns += row->ns;
        total->last_rank_ns += row->ns;
        RAISE(total->max_ns, total->last_rank_ns);
        add_row(&total->figures[row->operation], row);
        add_row(
            map_at(&files->sizes, &(struct file_size_key){file, row->operation, row->bin}, NULL),
            row);
    }
}

void file_totals_free(struct file_totals *files)
{
    names_free(&files->names);
    ARRAY_FREE(&files->list);
    map_free(&files->sizes);
}
