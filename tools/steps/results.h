/* What mpitrace steps prints. */
#pragma once

#include "report/sections.h"
#include "steps/steps.h"

struct step_results {
    const struct run_steps *steps;
    const struct step_report *report;
    const struct notes *notes;
    const char *limit; /* as the user wrote it, or NULL */
};

static inline struct step_range all_steps(const struct step_results *results)
{
    return (struct step_range){&results->steps->list, 0, results->steps->list.count, 1};
}

typedef struct table step_table_maker(const struct step_results *results);
step_table_maker steps_table, slow_table, periods_table, distribution_table;
/* Without the ordinary steps of a period. */
step_table_maker outliers_table;

/* The values of the two settings that select the slow steps, or NULL. The caller frees them. */
char *steps_setting_for(const struct step_results *results);
char *slow_steps_setting_for(const struct step_results *results);

/* "chemistry (app.c:22)", or NULL if it is unknown. The caller frees it. */
char *step_cause_label(const struct trace *trace, const struct step_cause *cause);

void print_steps_json(const struct step_results *results);
void print_steps_text(const struct step_results *results, size_t top);
void print_plot(const struct step_results *results);
