/* What changed between two runs, whether that is too much, and the ways to print it. */
#pragma once

#include "report/sections.h"
#include "summary/gaps.h"
#include "tools/diff/changes.h"

enum metric { METRIC_TIME, METRIC_CALLS, METRIC_BYTES, METRIC_ELAPSED };
/* Ends with NULL. */
extern const char *const metric_names[];

struct threshold {
    enum metric metric;
    double growth;    /* as a fraction; negative if there is no threshold */
    int64_t noise_ns; /* a time must also grow by more than this; negative for the default */
};

struct report {
    const struct summary *summaries;
    struct threshold threshold;
    struct notes notes;
    bool has_sites, has_bytes;
    struct change elapsed, all_calls;
    change_list functions, sites; /* those that exceed first, then the largest change */
    size_t exceeding;
};

/* Fills in a report that has its summaries, threshold and first notes. The summaries must outlive
 * it.
 */
void report_make(struct report *report);
void report_free(struct report *report);

/* The figure of one side that the metric is about. */
uint64_t measure(const struct change *change, int side, enum metric metric);

/* max_rows of 0 means all. */
void report_print_text(const struct report *report, size_t max_rows);
void report_print_json(const struct report *report);
void report_print_csv(const struct report *report, const struct report_form *form, bool of_sites);
