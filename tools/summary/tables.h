/* The summary's tables. The caller frees each with table_free. */
#pragma once

#include "report/table.h"
#include "summary/summary.h"

/* clang-format off */
#define FIGURE_COLUMNS                                  \
    {"Calls", "calls", COLUMN_COUNT, false},            \
    {"Bytes", "bytes", COLUMN_BYTES, false},            \
    {"Time", "seconds", COLUMN_SECONDS, false},         \
    {"Of MPI", "share_of_mpi", COLUMN_PERCENT, false},  \
    {"Per call", NULL, COLUMN_SECONDS, false}
/* clang-format on */

void add_figures(struct table *table, const struct total *total, const struct summary *summary);
/* Of the sizes in a bin. */
uint64_t least_bytes(unsigned bin);

typedef struct table table_maker(const struct summary *summary);

/* Of calls, the longest first. */
table_maker functions_table, sites_table, throttled_table;
table_maker regions_table, region_functions_table, markers_table;
table_maker paths_table, tree_table;
/* The branches that lead to the longest calls; empty if all calls are direct. */
table_maker tree_glance_table;
/* A row for each function and power of two. */
table_maker sizes_table;
/* All functions together, in ranges wide enough for a few rows. */
table_maker size_ranges_table;

table_maker machine_table;
void note_machine_of(struct notes *notes, const struct summary *summary);
json_t *machine_notes_json(const struct summary *summary);
/* One line, or none if nothing was measured. */
void print_machine_totals(const struct summary *summary);

table_maker files_table;
/* A row for each file, direction and power of two. */
table_maker file_sizes_table;

table_maker ranks_table;
/* The ranks with the least, median and most time in MPI. */
table_maker notable_ranks_table;
/* The ranks with dropped or unfinished calls. */
table_maker losses_table;
/* The ranks that were sent to, the most bytes first. */
table_maker peers_table;
