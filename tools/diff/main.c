/* mpitrace diff: what changed between two runs. */
#include "base/units.h"
#include "run/operand.h"
#include "summary/input.h"
#include "tools/common/grouping.h"
#include "tools/common/output.h"
#include "tools/diff/archive_source.h"
#include "tools/diff/report.h"

enum { EXIT_EXCEEDED = 3, DEFAULT_ROWS = 12 };

struct diff_options {
    struct threshold threshold;
    struct grouping grouping;
    struct choice metric, table;
    struct report_form form;
};

static bool open_run(struct profile_source *source, char *path, struct error *error)
{
    return operand_kind(path) == OPERAND_ARCHIVE
               ? archive_source_open(source, path, error)
               : source_open(source, (char *[]){path, NULL}, error);
}

static bool is_whole(const struct profile_source *source)
{
    return source->rank_count_is_known &&
           rank_list_size(&source->with_calls) == source->job->rank_count;
}

static rank_list common_ranks(const struct profile_source sources[SIDES])
{
    rank_list common = {0};
    ARRAY_EACH (range, &sources[BEFORE].with_calls)
        rank_list_add(&common, range->first, range->last);
    rank_list_intersect(&common, &sources[AFTER].with_calls);
    return common;
}

static bool has_paths(const struct profile_job *job)
{
    ARRAY_EACH (link, &job->links.list)
        if (link->caller != NO_CALLER)
            return true;
    return false;
}

static bool has_libraries(const struct profile_job *job)
{
    ARRAY_EACH (link, &job->links.list)
        if (link->is_library)
            return true;
    return false;
}

/* A run without paths has no callers to hold against the other's. */
static struct grouping common_grouping(const struct profile_source sources[SIDES],
                                       struct grouping wanted, struct notes *notes)
{
    if (has_paths(sources[BEFORE].job) == has_paths(sources[AFTER].job) ||
        wanted.by == GROUP_BY_SITE)
        return wanted;
    int with_paths = has_paths(sources[BEFORE].job) ? BEFORE : AFTER;
    if (wanted.by == GROUP_BY_PATH || wanted.libraries.count ||
        has_libraries(sources[with_paths].job))
        notes_add(notes, NOTE(NOTE_COMPARED_BY_SITE, 'B' - with_paths));
    wanted.by = GROUP_BY_SITE;
    return wanted;
}

/* Sums over different ranks would show changes that are not there. */
static bool summarize_runs(const struct profile_source sources[SIDES],
                           const struct grouping *wanted, struct summary summaries[SIDES],
                           struct notes *notes, struct error *error)
{
    rank_list common = common_ranks(sources);
    if (!common.count)
        return fail(error, "%s and %s have the calls of no rank in common", sources[BEFORE].path,
                    sources[AFTER].path);
    bool whole = is_whole(&sources[BEFORE]) && is_whole(&sources[AFTER]);
    if (!whole)
        notes_add(notes, NOTE(NOTE_ONLY_COMMON_RANKS, format_ranks(&common, NAMED_RANGES).text));
    uint32_t counts[SIDES] = {sources[BEFORE].job->rank_count, sources[AFTER].job->rank_count};
    if (sources[BEFORE].rank_count_is_known && sources[AFTER].rank_count_is_known &&
        counts[BEFORE] != counts[AFTER])
        notes_add(notes, NOTE(NOTE_RANK_COUNTS_DIFFER, format_count(counts[BEFORE]).text,
                              plural(counts[BEFORE]), format_count(counts[AFTER]).text));
    struct grouping grouping = common_grouping(sources, *wanted, notes);
    for (int side = 0; side < SIDES && !failed(error); side++) {
        summary_make(&summaries[side], &sources[side], whole ? &sources[side].ranks : &common,
                     &grouping, error);
        struct notes own = {0};
        note_profile_gaps(&own, &summaries[side]);
        ARRAY_EACH (note, &own.list)
            notes_add(notes, NOTE(NOTE_ON_ONE_RUN, 'A' + side, note->text));
        notes_free(&own);
    }
    ARRAY_FREE(&common);
    return !failed(error);
}

/* Returns whether the threshold is exceeded. */
static bool compare(const struct profile_source sources[SIDES], const struct diff_options *options,
                    struct error *error)
{
    struct summary summaries[SIDES] = {0};
    struct report report = {.summaries = summaries,
                            .threshold = options->threshold,
                            .has_bytes = sources[BEFORE].format->has_bytes &&
                                         sources[AFTER].format->has_bytes};
    if (report.threshold.metric == METRIC_BYTES && !report.has_bytes)
        return fail(error, "%s is an archive without a profile, so its bytes cannot be compared",
                    sources[sources[AFTER].format->has_bytes ? BEFORE : AFTER].path);
    if (summarize_runs(sources, &options->grouping, summaries, &report.notes, error)) {
        report_make(&report);
        if (options->form.json)
            report_print_json(&report);
        else if (options->form.csv)
            report_print_csv(&report, &options->form, options->table.index == 1);
        else
            report_print_text(&report, options->form.top);
    }
    report_free(&report);
    for (int side = 0; side < SIDES; side++)
        summary_free(&summaries[side]);
    return report.exceeding;
}

int main(int argc, char **argv)
{
    static const char *const table_names[] = {"functions", "sites", NULL};
    struct diff_options options = {.threshold = {.growth = -1, .noise_ns = -1},
                                   .grouping = DEFAULT_GROUPING,
                                   .metric = {metric_names, METRIC_TIME},
                                   .table = {table_names, -1},
                                   .form.top = DEFAULT_ROWS};
    const struct tool_option option_table[] = {
        {"threshold", "PERCENT", option_percent, &options.threshold.growth,
         "exit with 3 if the total, a function or a call site grew by more than this", 0},
        {"metric", "NAME", option_choice, &options.metric,
         "what to judge and sort by: time (the default), calls, bytes, or elapsed for the longest "
         "rank's time",
         0},
        {"noise", "TIME", option_time, &options.threshold.noise_ns,
         "a time must also grow by more than this; by default 1% of A's recorded time over all "
         "ranks",
         0},
        GROUPING_OPTIONS(&options.grouping),
        FORM_OPTIONS(&options.form, "rows of each text table (12); 0 is all", "everything, as JSON",
                     "one table, as CSV"),
        {"table", "NAME", option_choice, &options.table,
         "for --csv: functions (the default) or sites", 't'},
        {0},
    };
    const struct command command = {
        .name = "diff",
        .operands = "A B",
        .purpose = "Show what changed from run A to run B, by MPI function and call site.",
        .epilogue =
            "A run is a run folder, an mpi_profile text file or a folder of them, or another\n"
            "tracer's OTF2 archive.",
        .options = option_table,
        .min_operands = SIDES,
        .max_operands = SIDES,
    };
    char **paths = parse_options(&command, argc, argv);
    require_one_format(&command, &options.form);
    if (options.table.index >= 0 && !options.form.csv)
        usage_error(&command, "--table needs --csv");
    options.threshold.metric = options.metric.index;
    struct error error = {0};
    struct profile_source sources[SIDES] = {0};
    bool exceeded = open_run(&sources[BEFORE], paths[BEFORE], &error) &&
                    open_run(&sources[AFTER], paths[AFTER], &error) &&
                    compare(sources, &options, &error);
    for (int side = 0; side < SIDES; side++)
        source_close(&sources[side]);
    if (failed(&error))
        exit_with(&error);
    finish_grouping(&options.grouping);
    int status = close_stdout();
    return status == EXIT_SUCCESS && exceeded ? EXIT_EXCEEDED : status;
}
