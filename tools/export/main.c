/* mpitrace export: a trace for Perfetto, or as CSV. */
#include "base/safe_text.h"
#include "report/progress.h"
#include "tools/common/options.h"
#include "tools/common/output.h"
#include "tools/common/result_file.h"
#include "tools/export/export.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"

#include <unistd.h>

struct format {
    const char *suffix, *signature;
    bool (*write)(const struct export_job *job, struct error *error);
    bool pairs_messages;
};

static const struct format perfetto = {".perfetto.json", PERFETTO_SIGNATURE, write_perfetto, true};
static const struct format csv = {".csv", CSV_SIGNATURE, write_csv, false};

/* Without an analysis there are no caveats, but this one must not go unsaid. */
static void note_dropped_calls(const struct export_job *job)
{
    struct caveats caveats = {0};
    ARRAY_EACH (thread, &job->trace->threads)
        caveats.dropped_calls += thread->dropped_calls;
    print_caveats(job->trace, job->analysis ? analysis_caveats(job->analysis) : &caveats, true);
}

static void export_trace(struct trace *trace, const struct format *format,
                         const struct analysis_options *options, const char *name,
                         struct error *error)
{
    struct result_file file;
    if (!selection_check(&options->selection, trace, error) ||
        !result_file_open(&file, name, format->signature, error))
        return;
    struct analysis *analysis =
        format->pairs_messages ? analyse_selection(trace, options, error) : NULL;
    struct export_job job = {trace, &options->selection, analysis, file.out};
    if (!failed(error) && format->write(&job, error))
        check_selected_times(trace, &options->selection, error);
    progress_clear();
    bool to_file = file.out != stdout;
    if (result_file_close(&file, error)) {
        note_dropped_calls(&job);
        char *printable = printable_text(name);
        if (to_file)
            say("wrote %s", printable);
        free(printable);
    }
    if (analysis)
        analysis_free(analysis);
}

int main(int argc, char **argv)
{
    struct analysis_options analysis = ANALYSIS_DEFAULTS;
    analysis.with_messages = true;
    const char *output = NULL;
    bool as_perfetto = false, as_csv = false;
    const struct tool_option options[] = {
        {"perfetto", NULL, option_flag, &as_perfetto,
         "JSON for Perfetto, with flows for messages (the default)", 0},
        {"csv", NULL, option_flag, &as_csv, "a row for each call, region and gap", 0},
        {"output", "FILE", option_text, &output,
         "the file to write; by default standard output, or if that is a terminal a file named "
         "after the run folder",
         'o'},
        SELECTION_OPTIONS(&analysis.selection),
        {0},
    };
    const struct command command = {
        .name = "export",
        .operands = "[FOLDER]",
        .purpose = "Write a trace's calls for Perfetto, or as CSV.",
        .epilogue = ARCHIVE_HELP,
        .options = options,
        .max_operands = 1,
    };
    char **operands = parse_options(&command, argc, argv);
    if (as_perfetto && as_csv)
        usage_error(&command, "choose one of --perfetto and --csv");
    const struct format *format = as_csv ? &csv : &perfetto;
    struct error error = {0};
    struct trace *trace = open_trace_operand(operands[0], &error);
    if (trace) {
        char *usual_name =
            isatty(STDOUT_FILENO) ? name_after_run(trace->path, format->suffix) : copy_text("-");
        export_trace(trace, format, &analysis, output ? output : usual_name, &error);
        free(usual_name);
    }
    trace_close(trace);
    ARRAY_FREE(&analysis.selection.ranks);
    if (failed(&error))
        exit_with(&error);
    return EXIT_SUCCESS;
}
