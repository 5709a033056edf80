/* mpitrace diff: what changed from one run to others. */
#include "base/units.h"
#include "summary/gaps.h"
#include "tools/common/grouping.h"
#include "tools/common/output.h"
#include "tools/diff/overview.h"

enum { EXIT_EXCEEDED = 3, DEFAULT_ROWS = 12, DEFAULT_ROWS_OF_SEVERAL = 5 };

struct diff_options {
    struct threshold threshold;
    struct grouping grouping;
    struct run_part part;
    bool no_waits;
    struct choice metric, table;
    struct report_form form;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `run` is being declared */
#define EACH_RUN(run, comparison)                                                                  \
    for (struct compared_run *run = (comparison)->runs;                                            \
         run < (comparison)->runs + (comparison)->run_count; run++)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_whole(const struct profile_source *source)
{
    return source->rank_count_is_known &&
           rank_list_size(&source->with_calls) == source->job->rank_count;
}

static rank_list common_ranks(struct comparison *comparison)
{
    rank_list common = {0};
    rank_list_add(&common, 0, UINT32_MAX - 1);
    EACH_RUN (run, comparison)
        rank_list_intersect(&common, &run->source.with_calls);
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

/* A run without paths has no callers to hold against the others'. */
static struct grouping common_grouping(struct comparison *comparison, struct grouping wanted)
{
    char without_paths = 0;
    bool some_have_paths = false, some_have_libraries = false;
    EACH_RUN (run, comparison) {
        without_paths = has_paths(run->source.job) ? without_paths : run->letter;
        some_have_paths |= has_paths(run->source.job);
        some_have_libraries |= has_libraries(run->source.job);
    }
    if (!without_paths || !some_have_paths || wanted.by == GROUP_BY_SITE)
        return wanted;
    if (wanted.by == GROUP_BY_PATH || wanted.libraries.count || some_have_libraries)
        notes_add(&comparison->notes, NOTE(NOTE_COMPARED_BY_SITE, without_paths));
    wanted.by = GROUP_BY_SITE;
    return wanted;
}

static void note_run(struct comparison *comparison, const struct compared_run *run)
{
    const struct profile_source *first = &comparison->runs[0].source;
    if (first->rank_count_is_known && run->source.rank_count_is_known &&
        first->job->rank_count != run->source.job->rank_count)
        notes_add(&comparison->notes, NOTE(NOTE_RANK_COUNTS_DIFFER));
    struct notes own = {0};
    note_profile_gaps(&own, &run->summary);
    ARRAY_EACH (note, &own.list)
        notes_add(&comparison->notes, NOTE(NOTE_ON_ONE_RUN, run->letter, note->text));
    notes_free(&own);
}

/* Sums over different ranks would show changes that are not there. */
static bool summarize_runs(struct comparison *comparison, const struct diff_options *options,
                           struct error *error)
{
    rank_list common = common_ranks(comparison);
    bool whole = true;
    EACH_RUN (run, comparison)
        whole &= is_whole(&run->source);
    if (!common.count)
        fail(error, "%s and the other runs have the calls of no rank in common",
             comparison->runs[0].source.path);
    if (!whole)
        notes_add(&comparison->notes,
                  NOTE(NOTE_ONLY_COMMON_RANKS, format_ranks(&common, NAMED_RANGES).text));
    struct grouping grouping = common_grouping(comparison, options->grouping);
    EACH_RUN (run, comparison)
        if (!failed(error) &&
            summary_make(&run->summary, &run->source, whole ? &run->source.ranks : &common,
                         &grouping, error)) {
            note_run(comparison, run);
            run_add_up(run);
        }
    ARRAY_FREE(&common);
    if (!failed(error) && !options->no_waits)
        runs_add_waiting(comparison->runs, comparison->run_count, &options->part, &grouping,
                         &comparison->notes);
    return !failed(error);
}

static bool open_runs(struct comparison *comparison, char **operands,
                      const struct diff_options *options, struct error *error)
{
    for (; *operands && !failed(error); operands++) {
        struct compared_run *run = &comparison->runs[comparison->run_count];
        *run = (struct compared_run){(char)('A' + comparison->run_count++), .operand = *operands};
        if (run_open(run, &options->part, error) && options->threshold.metric == METRIC_BYTES &&
            !run->source.format->has_bytes)
            fail(error, "%s is an archive without a profile, so its bytes cannot be compared",
                 run->source.path);
    }
    return !failed(error);
}

/* Returns whether the threshold is exceeded. */
static bool compare(struct comparison *comparison, const struct diff_options *options)
{
    size_t count = comparison->run_count;
    for (size_t i = 1; i < count; i++) {
        comparison->reports[i - 1] =
            report_make(&comparison->runs[0], &comparison->runs[i], options->threshold);
        if (!comparison->reports[i - 1].has_sites)
            notes_add(&comparison->notes, NOTE(NOTE_SITES_NOT_COMPARED));
    }
    if (options->form.json)
        comparison_print_json(comparison);
    else if (options->form.csv)
        comparison_print_csv(comparison, &options->form,
                             options->table.index < 0 ? TABLE_FUNCTIONS : options->table.index);
    else
        comparison_print_text(
            comparison,
            rows_to_show(&options->form, count > 2 ? DEFAULT_ROWS_OF_SEVERAL : DEFAULT_ROWS));
    for (size_t i = 1; i < count; i++)
        report_free(&comparison->reports[i - 1]);
    return exceeding_count(comparison);
}

int main(int argc, char **argv)
{
    struct selection times = SELECT_EVERYTHING;
    struct diff_options options = {.threshold = {.growth = -1, .noise_ns = -1},
                                   .grouping = DEFAULT_GROUPING,
                                   .metric = {metric_names, METRIC_TIME},
                                   .table = {diff_table_names, -1},
                                   .part.selection = &times,
                                   .form.top = USUAL_TOP};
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
        PART_OPTIONS(&options.part),
        {"no-waits", NULL, option_flag, &options.no_waits,
         "leave out the waiting and its causes, for which the traces must be read", 0},
        GROUPING_OPTIONS(&options.grouping),
        FORM_OPTIONS(&options.form, "rows of each text table (12); 0 is all", "everything, as JSON",
                     "one table, as CSV"),
        {"table", "NAME", option_choice, &options.table,
         "for --csv: functions (the default), sites, regions, causes or growing", 't'},
        {0},
    };
    const struct command command = {
        .name = "diff",
        .operands = "A B [C]...",
        .purpose = "Show what changed from run A to the others: in all, and by region, cause of\n"
                   "waiting, MPI function and call site.",
        .epilogue =
            "A run is a run folder, an mpi_profile text file or a folder of them, or another\n"
            "tracer's OTF2 archive.",
        .options = option_table,
        .min_operands = SIDES,
        .max_operands = MOST_RUNS,
    };
    char **paths = parse_options(&command, argc, argv);
    require_one_format(&command, &options.form);
    if (options.table.index >= 0 && !options.form.csv)
        usage_error(&command, "--table needs --csv");
    options.threshold.metric = options.metric.index;
    struct error error = {0};
    static struct comparison comparison;
    bool exceeded = open_runs(&comparison, paths, &options, &error) &&
                    summarize_runs(&comparison, &options, &error) && compare(&comparison, &options);
    EACH_RUN (run, &comparison)
        run_close(run);
    notes_free(&comparison.notes);
    if (failed(&error))
        exit_with(&error);
    finish_grouping(&options.grouping);
    int status = close_stdout();
    return status == EXIT_SUCCESS && exceeded ? EXIT_EXCEEDED : status;
}
