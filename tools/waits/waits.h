/* The forms of the report on waiting. */
#pragma once

#include "analysis/report.h"
#include "tools/trace/labels.h"

struct results {
    const struct trace *trace;
    const struct selection *selection;
    const struct caveats *caveats;
    const struct wait_report *report;
    struct notes *notes;
};

static inline int64_t rest_of_mpi_ns(const struct time_split *time)
{
    return time->mpi_ns - time->wait_ns - time->listening_ns - time->kind_ns[WAIT_UNCLASSIFIED];
}

/* The caller frees the tables. */
typedef struct table table_maker(const struct results *results);
table_maker waits_table, kinds_table, ranks_table, regions_table, unclassified_table,
    path_ranks_table, path_stretches_table, causes_table, path_activities_table;
/* The ranks that waited most come first. */
table_maker ranks_by_wait_table;

/* The path's activities with a row for all their ranks, for the text. */
table_maker path_summary_table;

#define DETAIL "     "

void print_causes(const struct results *results, size_t top);
/* At most `top` rows of each list, 0 meaning all. */
void print_report(const struct results *results, size_t top);
void print_report_json(const struct results *results);
