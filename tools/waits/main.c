/* mpitrace waits: who waited for whom, where and for how long. */
#include "report/progress.h"
#include "tools/common/output.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"
#include "tools/waits/waits.h"

enum { DEFAULT_TOP = 8 };

static const char *const table_names[] = {
    "waits",      "kinds",          "ranks",  "regions",         "unclassified",
    "path_ranks", "path_stretches", "causes", "path_activities", NULL};
static table_maker *const table_makers[COUNT_OF(table_names) - 1] = {
    waits_table,      kinds_table,          ranks_table,  regions_table,        unclassified_table,
    path_ranks_table, path_stretches_table, causes_table, path_activities_table};

struct waits_options {
    struct analysis_options analysis;
    struct choice table;
    struct report_form form;
};

static void report_on(struct trace *trace, void *context, struct error *error)
{
    const struct waits_options *options = context;
    struct analysis *analysis = analyse_selection(trace, &options->analysis, error);
    if (!analysis)
        return;
    struct caveats caveats = *analysis_caveats(analysis);
    struct wait_report *report = wait_report_make(analysis);
    analysis_free(analysis);
    progress_clear();
    workers_dismiss();
    struct notes notes = caveat_notes(trace, &caveats);
    add_wait_notes(&notes, trace, &caveats, report);
    struct results results = {trace, &options->analysis.selection, &caveats, report, &notes};
    int table = options->table.index;
    if (options->form.csv || table >= 0)
        print_section_alone(table_makers[table < 0 ? 0 : table](&results), &options->form, &notes);
    else if (options->form.json)
        print_report_json(&results);
    else
        print_report(&results, rows_to_show(&options->form, DEFAULT_TOP));
    notes_free(&notes);
    wait_report_free(report);
}

int main(int argc, char **argv)
{
    struct waits_options options = {ANALYSIS_DEFAULTS, {table_names, -1}, .form.top = USUAL_TOP};
    struct selection *selection = &options.analysis.selection;
    struct run_part part = {.selection = selection};
    struct grouping grouping = DEFAULT_GROUPING;
    const struct tool_option option_table[] = {
        {"rank", "N", option_ranks, &selection->ranks, "only this rank's waits", 'r'},
        {"ranks", "LIST", option_ranks, &selection->ranks, "only these, such as 0-15,64", 0},
        PART_OPTIONS(&part),
        {"poll-gap", "TIME", option_time, &options.analysis.poll_gap_ns,
         "take a loop that polls at least this often to be waiting, whatever it does between polls",
         0},
        {"max-waits", "N", option_count, &options.analysis.max_waits,
         "past this many waits (100000), estimate the causes of short ones; 0 never does", 0},
        GROUPING_OPTIONS(&grouping),
        {"table", "NAME", option_choice, &options.table,
         "one table in full: causes, waits, kinds, ranks, regions, unclassified, path_ranks, "
         "path_activities or path_stretches",
         't'},
        FORM_OPTIONS(&options.form, "rows of each list in text (8); 0 is all",
                     "everything, or one --table, as JSON", "the waits, or one --table, as CSV"),
        WORKER_OPTIONS,
        {0},
    };
    const struct command command = TRACE_COMMAND(
        "waits", option_table,
        "Show what made ranks wait and where, the critical path and the efficiencies.");
    char **operands = parse_options(&command, argc, argv);
    require_one_format(&command, &options.form);
    work_on_trace(operands[0], &grouping, &part, report_on, &options);
    ARRAY_FREE(&selection->ranks);
    return close_stdout();
}
