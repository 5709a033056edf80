/* All runs side by side, and the ways to print the whole. */
#pragma once

#include "tools/diff/report.h"

struct comparison {
    struct compared_run runs[MOST_RUNS];
    struct report reports[MOST_RUNS - 1]; /* from the first run to each of the others */
    size_t run_count;
    struct notes notes;
};

size_t exceeding_count(const struct comparison *comparison);

/* max_rows of 0 means all. */
void comparison_print_text(const struct comparison *comparison, size_t max_rows);
void comparison_print_json(const struct comparison *comparison);
void comparison_print_csv(const struct comparison *comparison, const struct report_form *form,
                          enum diff_table which);
