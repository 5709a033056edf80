/* mpitrace view: a trace as one HTML file. */
#include "base/safe_text.h"
#include "base/units.h"
#include "report/progress.h"
#include "tools/common/options.h"
#include "tools/common/result_file.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"
#include "tools/view/causes.h"
#include "tools/view/ending.h"
#include "tools/view/page.h"
#include "tools/view/run.h"
#include "tools/view/steps.h"
#include "trace/outline.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { DEFAULT_MAX_CALLS = 2000000, EVENTS_PER_CALL = 3, LISTED_RANK_RANGES = 8 };

struct view_options {
    struct analysis_options analysis;
    struct grouping grouping;
    struct run_part part;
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
    SCOPED char *ranks = rank_list_format(&selection->ranks, LISTED_RANK_RANGES);
    bool by_rank = selection->ranks.count, from = selection->from_ns != INT64_MIN,
         to = selection->to_ns != INT64_MAX;
    char *part = format_text("%s%s%s%s%s%s", by_rank ? " ranks " : "", by_rank ? ranks : "",
                             from ? " from " : "", from ? format_ns(selection->from_ns).text : "",
                             to ? " until " : "", to ? format_ns(selection->to_ns).text : "");
    return json_owned(part);
}

static void add_option(json_t *words, const char *name, const char *value)
{
    json_array_append_new(words, json_string(name));
    if (value)
        json_array_append_new(words, json_text(value));
}

static void add_path_option(json_t *words, const char *name, const char *path)
{
    SCOPED char *absolute = realpath(path, NULL);
    add_option(words, name, absolute ?: path);
}

/* The words that make a like page from any folder, without the ranks, the times and the output. */
static json_t *command_json(const struct trace *trace, const struct view_options *options)
{
    json_t *words = json_pack("[s]", "mpitrace");
    SCOPED char *poll_gap = format_text("%" PRId64 "ns", options->analysis.poll_gap_ns);
    add_path_option(words, "view", trace->path);
    if (options->grouping.by != GROUP_BY_CALLER)
        add_option(words, "--by", options->grouping.by == GROUP_BY_SITE ? "site" : "path");
    ARRAY_EACH (pattern, &options->grouping.libraries)
        add_option(words, "--library", pattern->text);
    ARRAY_EACH (folder, &options->source_folders.list)
        add_path_option(words, "--source-dir", *folder);
    if (options->part.where)
        add_option(words, "--step", options->part.where);
    if (options->no_source)
        add_option(words, "--no-source", NULL);
    if (options->analysis.poll_gap_ns)
        add_option(words, "--poll-gap", poll_gap);
    return words;
}

/* On where the file has less detail than the trace. */
static void note_aggregates(struct notes *notes, const struct contents *contents)
{
    const struct {
        const struct view_lane *lane;
        const char *what;
    } lanes[] = {
        {&contents->spans, "calls and regions"},
        {&contents->waits, "waits"},
        {&contents->costs, "shares of waits"},
        {&contents->restated, "polls"},
        {&contents->samples, "samples"},
        {&contents->gaps, "gaps"},
        {&contents->critical_path, "pieces of the critical path"},
    };
    bool has_arrows = contents->arrows.under_way <= contents->arrows.limit;
    for (size_t i = 0; i < COUNT_OF(lanes); i++) {
        const struct view_lane *lane = lanes[i].lane;
        if (!lane->slice_ns)
            continue;
        struct figure count = format_count((int64_t)lane->added),
                      limit = format_count((int64_t)contents->spans.limit),
                      slice = format_ns(lane->slice_ns);
        notes_add(notes, has_arrows ? NOTE(NOTE_VIEW_MERGED, count.text, lanes[i].what, limit.text,
                                           slice.text)
                                    : NOTE(NOTE_VIEW_MERGED_WITHOUT_ARROWS, count.text,
                                           lanes[i].what, limit.text, slice.text));
        return;
    }
    if (!has_arrows)
        notes_add(notes, NOTE(NOTE_VIEW_WITHOUT_ARROWS));
}

/* Finding the steps of a large run would take longer than all else in a view of a part. */
static bool looks_for_steps(const struct trace *trace, const struct view_options *options)
{
    const struct run_part *part = &options->part;
    return !(part_is_set(part) || part->selection->ranks.count) || part_has_steps(part) ||
           part->where || trace->step_place ||
           trace->event_count / EVENTS_PER_CALL <= options->max_calls;
}

static json_t *describe_run(struct trace *trace, const struct view_options *options,
                            struct sources *sources, struct error *error)
{
    bool with_steps = looks_for_steps(trace, options);
    if (with_steps)
        trace_keep_outlines(trace);
    struct analysis *analysis = analyse_selection(trace, &options->analysis, error);
    if (!analysis)
        return NULL;
    const struct selection *selection = &options->analysis.selection;
    struct contents contents;
    contents_gather(&contents, trace, analysis, selection, options->max_calls);
    struct run_steps *steps =
        with_steps ? steps_find(trace, options->part.where, error) : steps_none(trace);
    json_t *run = NULL;
    if (steps) {
        struct wait_report *report = report_with_costs(&contents);
        struct step_report *step_report = step_report_make(steps, analysis, NULL);
        workers_dismiss();
        progress_clear();
        run = run_json(&contents, report, steps_json(&contents, steps, step_report),
                       options->no_source ? NULL : sources);
        step_report_free(step_report);
        json_object_set_new(run, "title", json_owned(name_after_run(trace->path, "")));
        add_ending(run, trace, &contents.stuck_communicators);
        json_object_set_new(run, "command", command_json(trace, options));
        json_object_set_new(run, "maxCalls", json_integer(DEFAULT_MAX_CALLS));
        json_object_set_new(run, "part", part_json(selection));
        json_object_set_new(run, "sources",
                            sources_read(sources, &options->source_folders, trace->date_s));
        struct notes notes = {0}, of_analysis = caveat_notes(trace, analysis_caveats(analysis));
        add_wait_notes(&of_analysis, trace, analysis_caveats(analysis), report);
        notes_add_all(&of_analysis, &steps->notes);
        wait_report_free(report);
        note_aggregates(&notes, &contents);
        if (!with_steps)
            notes_add(&notes, NOTE(NOTE_VIEW_WITHOUT_STEPS));
        say_notes(&notes);
        notes_add_all(&notes, &of_analysis);
        add_caveats_json(run, analysis_caveats(analysis), &notes);
        notes_free(&of_analysis);
        notes_free(&notes);
    }
    steps_free(steps);
    contents_free(&contents);
    analysis_free(analysis);
    return run;
}

static void say_what_was_written(const char *name, const struct sources *sources)
{
    SCOPED char *printable = printable_text(name);
    say("wrote %s; open it in a browser", printable);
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

static void write_view(struct trace *trace, void *context, struct error *error)
{
    const struct view_options *options = context;
    SCOPED char *name =
        options->output ? copy_text(options->output) : name_after_run(trace->path, ".html");
    struct result_file file = {0};
    if (!is_first_worker() || result_file_open(&file, name, PAGE_SIGNATURE, error)) {
        struct sources sources = {0};
        json_t *run = describe_run(trace, options, &sources, error);
        workers_dismiss();
        if (run)
            page_write(file.out, run);
        if (result_file_close(&file, error))
            say_what_was_written(file.name, &sources);
        json_decref(run);
        sources_free(&sources);
    }
}

int main(int argc, char **argv)
{
    struct view_options options = {ANALYSIS_DEFAULTS, DEFAULT_GROUPING,
                                   .max_calls = DEFAULT_MAX_CALLS};
    options.analysis.with_events = options.analysis.with_messages = true;
    options.part.selection = &options.analysis.selection;
    const struct tool_option option_table[] = {
        {"output", "FILE", option_text, &options.output,
         "the file to write, by default the run folder's name with .html; - is standard output",
         'o'},
        SELECTION_OPTIONS(&options.part),
        GROUPING_OPTIONS(&options.grouping),
        {"source-dir", "FOLDER", option_folder, &options.source_folders,
         "look for source files here first; may be repeated", 0},
        {"no-source", NULL, option_flag, &options.no_source, "embed no source code", 0},
        {"max-calls", "N", option_count, &options.max_calls,
         "past this many calls (2000000), write an aggregate", 0},
        {"poll-gap", "TIME", option_time, &options.analysis.poll_gap_ns, "as for mpitrace waits",
         0},
        WORKER_OPTIONS,
        {0},
    };
    const struct command command = TRACE_COMMAND(
        "view", option_table,
        "Write a trace as one HTML file, with its causes, timeline and source lines.");
    char **operands = parse_options(&command, argc, argv);
    if (!options.max_calls)
        usage_error(&command, "--max-calls must be at least 1");
    /* A page that has each call must have the causes of each wait. */
    RAISE(options.analysis.max_waits, options.max_calls);
    work_on_trace(operands[0], &options.grouping, &options.part, write_view, &options);
    ARRAY_FREE(&options.analysis.selection.ranks);
    ARRAY_FREE(&options.source_folders.list);
    return EXIT_SUCCESS;
}
