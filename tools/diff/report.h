/* What changed from the first run to another, whether that is too much, and its tables. */
#pragma once

#include "report/sections.h"
#include "tools/diff/changes.h"
#include "tools/diff/run.h"

enum metric { METRIC_TIME, METRIC_CALLS, METRIC_BYTES, METRIC_ELAPSED };
/* Ends with NULL. */
extern const char *const metric_names[];

struct threshold {
    enum metric metric;
    double growth;    /* as a fraction; negative if there is no threshold */
    int64_t noise_ns; /* a time must also grow by more than this; negative for the default */
};

struct report {
    const struct compared_run *runs[SIDES];
    struct summary summaries[SIDES]; /* copies that own nothing */
    struct threshold threshold;
    bool has_sites, has_bytes;
    struct change elapsed, all_calls;
    change_list functions, sites; /* those that exceed first, then the largest change */
    change_list regions;          /* the most telling first */
    change_list growing;          /* calls that take each rank longer where there are more ranks */
    size_t exceeding;
};

/* The runs must outlive the report. */
struct report report_make(const struct compared_run *before, const struct compared_run *after,
                          struct threshold threshold);
void report_free(struct report *report);

/* The figure of one side that the metric is about. */
uint64_t measure(const struct change *change, int side, enum metric metric);
double ns_per_rank(const struct report *report, const struct change *change, int side);

/* In the order of the text. */
enum diff_table {
    TABLE_REGIONS,
    TABLE_CAUSES,
    TABLE_GROWING,
    TABLE_FUNCTIONS,
    TABLE_SITES,
    TABLES
};
/* Ends with NULL. */
extern const char *const diff_table_names[];

/* The rows of some reports, one report after another. */
struct table diff_table(enum diff_table which, const struct report *reports, size_t count);
