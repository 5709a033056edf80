/* mpitrace view: a trace as one HTML file. */
#include "base/safe_text.h"
#include "base/units.h"
#include "report/progress.h"
#include "tools/common/options.h"
#include "tools/common/output.h"
#include "tools/common/result_file.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"
#include "tools/view/page.h"
#include "tools/view/run.h"

#include <sys/stat.h>

enum { DEFAULT_MAX_CALLS = 2000000, LISTED_RANK_RANGES = 8 };

struct request {
    struct analysis_options analysis;
    const char *output;
    struct folders source_folders;
    bool no_source;
    uint64_t max_calls;
};

static bool option_folder(const char *text, void *target, struct error *error)
{
    struct folders *folders = target;
    struct stat status;
    if (stat(text, &status) != 0 || !S_ISDIR(status.st_mode))
        return fail(error, "expected a folder that exists");
    *ARRAY_PUSH(&folders->list) = text;
    return true;
}

/* Takes over the text. */
static json_t *json_owned(char *text)
{
    json_t *value = json_text(text);
    free(text);
    return value;
}

static json_t *part_json(const struct selection *selection)
{
    char *ranks = rank_list_format(&selection->ranks, LISTED_RANK_RANGES);
    bool by_rank = selection->ranks.count, from = selection->from_ns != INT64_MIN,
         to = selection->to_ns != INT64_MAX;
    char *part = format_text("%s%s%s%s%s%s", by_rank ? " ranks " : "", by_rank ? ranks : "",
                             from ? " from " : "", from ? format_ns(selection->from_ns).text : "",
                             to ? " until " : "", to ? format_ns(selection->to_ns).text : "");
    free(ranks);
    return json_owned(part);
}

/* Says on the page and on the terminal where the file has less detail than the trace. */
static void note_aggregates(json_t *notes, const struct contents *contents)
{
    const struct lane *spans = &contents->spans;
    const struct {
        const struct lane *lane;
        const char *what;
    } lanes[] = {
        {spans, "calls and regions"},
        {&contents->waits, "waits"},
        {&contents->gaps, "gaps"},
        {&contents->path, "pieces of the critical path"},
    };
    struct figure limit = format_count((int64_t)spans->limit);
    char *note = NULL;
    for (size_t i = 0; i < COUNT_OF(lanes) && !note; i++)
        if (lanes[i].lane->slice_ns)
            note = format_text("this timeline is an aggregate: %s %s are more than %s, so those "
                               "shorter than %s are merged by call site",
                               format_count((int64_t)lanes[i].lane->added).text, lanes[i].what,
                               limit.text, format_ns(lanes[i].lane->slice_ns).text);
    bool no_arrows = contents->arrow_count > contents->arrows.count;
    if (!note && !no_arrows)
        return;
    char *whole = format_text("%s%s%s. Totals are exact. For full detail of a part, give mpitrace "
                              "view --ranks, --from or --to",
                              note ? note : "", note && no_arrows ? "; " : "",
                              no_arrows ? "there are too many messages for arrows" : "");
    say("%s", whole);
    json_array_insert_new(notes, 0, json_owned(whole));
    free(note);
}

static json_t *describe_run(struct trace *trace, const struct request *request,
                            struct sources *sources, struct error *error)
{
    struct analysis *analysis = analyse_selection(trace, &request->analysis, error);
    if (!analysis)
        return NULL;
    const struct selection *selection = &request->analysis.selection;
    struct contents contents;
    bool gathered =
        contents_gather(&contents, trace, analysis, selection, request->max_calls, error);
    progress_clear();
    json_t *run = NULL;
    if (gathered) {
        struct wait_report *report = wait_report_make(analysis);
        run = run_json(&contents, report, request->no_source ? NULL : sources);
        wait_report_free(report);
        json_object_set_new(run, "title", json_owned(name_after_run(trace->path, "")));
        json_object_set_new(run, "part", part_json(selection));
        json_object_set_new(run, "sources",
                            sources_read(sources, &request->source_folders, trace->date_s));
        add_caveats_json(run, trace, analysis_caveats(analysis));
        note_aggregates(json_object_get(run, "notes"), &contents);
    }
    contents_free(&contents);
    analysis_free(analysis);
    return run;
}

static void say_what_was_written(const char *name, const struct sources *sources)
{
    char *printable = printable_text(name);
    say("wrote %s; open it in a browser", printable);
    free(printable);
    if (sources->embedded)
        say("it holds source code from %zu file%s; --no-source leaves that out", sources->embedded,
            plural(sources->embedded));
    if (sources->missing)
        say("%zu source file%s could not be read; --source-dir says where to look",
            sources->missing, plural(sources->missing));
    if (sources->changed)
        say("%zu source file%s changed since the run; lines may have moved", sources->changed,
            plural(sources->changed));
}

static void write_view(struct trace *trace, const struct request *request, struct error *error)
{
    char *name =
        request->output ? copy_text(request->output) : name_after_run(trace->path, ".html");
    struct result_file file;
    if (result_file_open(&file, name, PAGE_SIGNATURE, error)) {
        struct sources sources = {0};
        json_t *run = describe_run(trace, request, &sources, error);
        if (run)
            page_write(file.out, run);
        if (result_file_close(&file, error))
            say_what_was_written(file.name, &sources);
        json_decref(run);
        sources_free(&sources);
    }
    free(name);
}

int main(int argc, char **argv)
{
    struct request request = {ANALYSIS_DEFAULTS, .max_calls = DEFAULT_MAX_CALLS};
    request.analysis.with_messages = true;
    const struct tool_option options[] = {
        {"output", "FILE", option_text, &request.output,
         "the file to write, by default the run folder's name with .html; - is standard output",
         'o'},
        SELECTION_OPTIONS(&request.analysis.selection),
        {"source-dir", "FOLDER", option_folder, &request.source_folders,
         "look for source files here first; may be repeated", 0},
        {"no-source", NULL, option_flag, &request.no_source, "embed no source code", 0},
        {"max-calls", "N", option_count, &request.max_calls,
         "past this many calls (2000000), write an aggregate", 0},
        {"poll-gap", "TIME", option_time, &request.analysis.poll_gap_ns, "as for mpitrace waits",
         0},
        {0},
    };
    const struct command command = {
        .name = "view",
        .operands = "[FOLDER]",
        .purpose = "Write a trace as one HTML file, with its timeline, waits and source lines.",
        .epilogue = ARCHIVE_HELP,
        .options = options,
        .max_operands = 1,
    };
    char **operands = parse_options(&command, argc, argv);
    if (!request.max_calls)
        usage_error(&command, "--max-calls must be at least 1");
    struct error error = {0};
    struct trace *trace = open_trace_operand(operands[0], &error);
    if (trace)
        write_view(trace, &request, &error);
    trace_close(trace);
    ARRAY_FREE(&request.analysis.selection.ranks);
    ARRAY_FREE(&request.source_folders.list);
    if (failed(&error))
        exit_with(&error);
    return EXIT_SUCCESS;
}
