/* mpitrace steps: the run, step by step. */
#include "report/progress.h"
#include "tools/common/output.h"
#include "tools/steps/results.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"
#include "tools/trace/labels.h"
#include "trace/outline.h"

enum { DEFAULT_TOP = 8 };

static const char *const table_names[] = {"steps", "slow", "periods", "distribution", NULL};
static step_table_maker *const table_makers[COUNT_OF(table_names) - 1] = {
    steps_table, slow_table, periods_table, distribution_table};

struct steps_options {
    struct analysis_options analysis;
    struct run_part part;
    const char *limit_text;
    struct slow_limit limit;
    struct choice table;
    struct report_form form;
};

static bool option_limit(const char *text, void *target, struct error *error)
{
    struct steps_options *options = target;
    options->limit_text = text;
    return slow_limit_parse(text, &options->limit, error);
}

/* Keeps the steps that begin in the part. */
static bool keep_part(struct run_steps *steps, const struct run_part *part, struct error *error)
{
    if (!check_part_steps(part, steps, error))
        return false;
    narrow_to_steps(part, &steps->list, part->selection);
    step_list kept = LIST_OF(struct step);
    LIST_EACH (struct step, step, &steps->list)
        if (step->begin_ns >= part->selection->from_ns && step->begin_ns < part->selection->to_ns)
            *(struct step *)list_push(&kept) = *step;
    list_free(&steps->list);
    steps->list = kept;
    return kept.count || fail(error, "no step of %s begins at those times", steps->trace->path);
}

static void print_results(const struct run_steps *steps, const struct analysis *analysis,
                          const struct steps_options *options)
{
    const struct trace *trace = steps->trace;
    struct step_report *report =
        step_report_make(steps, analysis, options->limit_text ? &options->limit : NULL);
    workers_dismiss();
    progress_clear();
    struct notes notes = caveat_notes(trace, analysis_caveats(analysis));
    notes_add_all(&notes, &steps->notes);
    if (!steps->list.count)
        notes_add(&notes, NOTE(NOTE_NO_STEPS));
    if (trace->why_no_samples && report->slow.count)
        notes_add(&notes, NOTE(NOTE_STEPS_WITHOUT_SAMPLES, trace->why_no_samples));
    struct step_results results = {steps, report, &notes, options->limit_text};
    int table = options->table.index;
    if (options->form.csv || table >= 0) {
        print_section_alone(table_makers[table < 0 ? 0 : table](&results), &options->form, &notes);
    } else if (options->form.json) {
        print_steps_json(&results);
    } else {
        print_trace_title(trace, options->part.selection);
        print_steps_text(&results, rows_to_show(&options->form, DEFAULT_TOP));
    }
    notes_free(&notes);
    step_report_free(report);
}

static void report_on(struct trace *trace, void *context, struct error *error)
{
    const struct steps_options *options = context;
    trace_keep_outlines(trace);
    struct analysis *analysis = analyse_selection(trace, &options->analysis, error);
    struct run_steps *steps = analysis ? steps_find(trace, options->part.where, error) : NULL;
    if (steps && (!part_is_set(&options->part) || keep_part(steps, &options->part, error)))
        print_results(steps, analysis, options);
    steps_free(steps);
    analysis_free(analysis);
}

int main(int argc, char **argv)
{
    struct selection times = SELECT_EVERYTHING;
    struct steps_options options = {ANALYSIS_DEFAULTS, .part.selection = &times,
                                    .table = {table_names, -1}, .form.top = USUAL_TOP};
    struct grouping grouping = DEFAULT_GROUPING;
    const struct tool_option option_table[] = {
        PART_OPTIONS(&options.part),
        {"limit", "LIMIT", option_limit, &options,
         "a step is slow above this time, or this multiple of the usual one: 100ms, 2x", 0},
        {"poll-gap", "TIME", option_time, &options.analysis.poll_gap_ns, "as for mpitrace waits",
         0},
        GROUPING_OPTIONS(&grouping),
        {"table", "NAME", option_choice, &options.table,
         "one table in full: steps, slow, periods or distribution", 't'},
        FORM_OPTIONS(&options.form, "slow steps to list in text (8); 0 is all",
                     "everything, or one --table, as JSON", "the steps, or one --table, as CSV"),
        WORKER_OPTIONS,
        {0},
    };
    const struct command command =
        TRACE_COMMAND("steps", option_table,
                      "Find the program's steps, and show which of them were slow, and why.");
    char **operands = parse_options(&command, argc, argv);
    require_one_format(&command, &options.form);
    work_on_trace(operands[0], &grouping, NULL, report_on, &options);
    return close_stdout();
}
