/* mpitrace export: a trace for Perfetto, as CSV, or as folded stacks. */
#include "base/safe_text.h"
#include "report/progress.h"
#include "tools/common/options.h"
#include "tools/common/result_file.h"
#include "tools/export/export.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"

#include <unistd.h>

struct export_format {
    const char *suffix, *signature;
    bool (*write)(const struct export_job *job, struct error *error);
    bool pairs_messages;
};

static const struct export_format perfetto = {".perfetto.json", PERFETTO_SIGNATURE, write_perfetto,
                                              true};
static const struct export_format csv = {".csv", CSV_SIGNATURE, write_csv, false};
static const struct export_format folded = {".folded", FOLDED_SIGNATURE, write_folded, false};

struct export_options {
    struct analysis_options analysis;
    const char *output;
    bool perfetto, csv, folded;
};

/* Without an analysis there are no caveats, but this one must not go unsaid. */
static void say_caveats(const struct export_job *job)
{
    struct caveats caveats = {0};
    ARRAY_EACH (thread, &job->trace->threads)
        caveats.dropped_calls += thread->dropped_calls;
    struct notes notes =
        caveat_notes(job->trace, job->analysis ? analysis_caveats(job->analysis) : &caveats);
    ARRAY_EACH (region, &job->trace->regions)
        if (region->kind == CLASS_COLLECTIVE && !job->trace->has_block_sizes) {
            notes_add(&notes, NOTE(NOTE_COLLECTIVE_TOTALS));
            break;
        }
    say_notes(&notes);
    notes_free(&notes);
}

static void write_file(struct trace *trace, const struct export_format *format,
                       const struct analysis_options *options, const char *name,
                       struct error *error)
{
    struct result_file file = {0};
    if (!format->pairs_messages)
        workers_dismiss();
    if (!selection_check(&options->selection, trace, error) ||
        (is_first_worker() && !result_file_open(&file, name, format->signature, error)))
        return;
    struct analysis *analysis =
        format->pairs_messages ? analyse_selection(trace, options, error) : NULL;
    struct export_job job = {trace, &options->selection, analysis, file.out};
    if (!failed(error) && format->write(&job, error))
        check_selected_times(trace, &options->selection, error);
    workers_dismiss();
    progress_clear();
    bool to_file = file.out != stdout;
    if (result_file_close(&file, error)) {
        say_caveats(&job);
        SCOPED char *printable = printable_text(name);
        if (to_file)
            say("wrote %s", printable);
    }
    if (analysis)
        analysis_free(analysis);
}

static void export_trace(struct trace *trace, void *context, struct error *error)
{
    const struct export_options *options = context;
    const struct export_format *format = options->csv      ? &csv
                                         : options->folded ? &folded
                                                           : &perfetto;
    SCOPED char *usual_name =
        isatty(STDOUT_FILENO) ? name_after_run(trace->path, format->suffix) : copy_text("-");
    write_file(trace, format, &options->analysis, options->output ? options->output : usual_name,
               error);
}

int main(int argc, char **argv)
{
    struct export_options options = {.analysis = ANALYSIS_DEFAULTS};
    options.analysis.with_events = options.analysis.with_messages = true;
    options.analysis.without_waits = true;
    struct run_part part = {.selection = &options.analysis.selection};
    struct grouping grouping = DEFAULT_GROUPING;
    const struct tool_option option_table[] = {
        {"perfetto", NULL, option_flag, &options.perfetto,
         "JSON for Perfetto, with flows for messages (the default)", 0},
        {"csv", NULL, option_flag, &options.csv, "a row for each call, region and gap", 0},
        {"folded", NULL, option_flag, &options.folded,
         "folded stacks of the time in MPI, for flame graphs", 0},
        {"output", "FILE", option_text, &options.output,
         "the file to write; by default standard output, or if that is a terminal a file named "
         "after the run folder",
         'o'},
        SELECTION_OPTIONS(&part),
        LIBRARY_OPTION(&grouping),
        WORKER_OPTIONS,
        {0},
    };
    const struct command command = TRACE_COMMAND(
        "export", option_table, "Write a trace's calls for Perfetto, as CSV, or as folded stacks.");
    char **operands = parse_options(&command, argc, argv);
    if (options.perfetto + options.csv + options.folded > 1)
        usage_error(&command, "choose one of --perfetto, --csv and --folded");
    work_on_trace(operands[0], &grouping, &part, export_trace, &options);
    ARRAY_FREE(&options.analysis.selection.ranks);
    return EXIT_SUCCESS;
}
