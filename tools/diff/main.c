/* mpitrace diff: what changed between two runs. */
#include "base/units.h"
#include "tools/common/options.h"
#include "tools/common/output.h"
#include "tools/diff/archive_source.h"
#include "tools/diff/report.h"

enum { EXIT_EXCEEDED = 3, DEFAULT_ROWS = 12 };

struct request {
    struct threshold threshold;
    struct choice metric, table;
    uint64_t top;
    bool json, csv;
};

static bool open_run(struct source *source, char *path, struct error *error)
{
    return is_bare_archive(path) ? archive_source_open(source, path, error)
                                 : source_open(source, (char *[]){path, NULL}, error);
}

static bool is_whole(const struct source *source)
{
    return source->rank_count_is_known &&
           rank_list_size(&source->with_calls) == source->job->rank_count;
}

static rank_list common_ranks(const struct source sources[SIDES])
{
    rank_list common = {0};
    ARRAY_EACH (range, &sources[BEFORE].with_calls)
        for (uint32_t rank = range->first; rank <= range->last; rank++)
            if (rank_list_contains(&sources[AFTER].with_calls, rank))
                rank_list_add(&common, rank, rank);
    return common;
}

/* Sums over different ranks would show changes that are not there. */
static bool digest_runs(const struct source sources[SIDES], struct digest digests[SIDES],
                        note_list *notes, struct error *error)
{
    rank_list common = common_ranks(sources);
    if (!common.count)
        return fail(error, "%s and %s have the calls of no rank in common", sources[BEFORE].path,
                    sources[AFTER].path);
    bool whole = is_whole(&sources[BEFORE]) && is_whole(&sources[AFTER]);
    if (!whole) {
        char *phrase = ranks_phrase(&common);
        *ARRAY_PUSH(notes) =
            format_text("This compares only what both runs have the calls of: %s.", phrase);
        free(phrase);
    }
    uint32_t counts[SIDES] = {sources[BEFORE].job->rank_count, sources[AFTER].job->rank_count};
    if (sources[BEFORE].rank_count_is_known && sources[AFTER].rank_count_is_known &&
        counts[BEFORE] != counts[AFTER])
        *ARRAY_PUSH(notes) =
            format_text("A ran on %s rank%s and B on %s; figures are sums over ranks.",
                        format_count(counts[BEFORE]).text, plural(counts[BEFORE]),
                        format_count(counts[AFTER]).text);
    for (int side = 0; side < SIDES && !failed(error); side++) {
        digest_make(&digests[side], &sources[side], whole ? &sources[side].ranks : &common, error);
        note_list own = {0};
        note_profile_gaps(&own, &digests[side]);
        ARRAY_EACH (note, &own)
            *ARRAY_PUSH(notes) = format_text("%c: %s", 'A' + side, *note);
        notes_free(&own);
    }
    ARRAY_FREE(&common);
    return !failed(error);
}

/* Returns whether the threshold is exceeded. */
static bool compare(const struct source sources[SIDES], const struct request *request,
                    struct error *error)
{
    struct digest digests[SIDES] = {0};
    struct report report = {.digests = digests,
                            .threshold = request->threshold,
                            .has_bytes = sources[BEFORE].kind != SOURCE_ARCHIVE &&
                                         sources[AFTER].kind != SOURCE_ARCHIVE};
    if (report.threshold.metric == METRIC_BYTES && !report.has_bytes)
        return fail(error, "%s is an archive without a profile, so its bytes cannot be compared",
                    sources[sources[AFTER].kind == SOURCE_ARCHIVE].path);
    if (digest_runs(sources, digests, &report.notes, error)) {
        report_make(&report);
        if (request->json)
            report_print_json(&report);
        else if (request->csv)
            report_print_csv(&report, request->table.index == 1);
        else
            report_print_text(&report, request->top);
    }
    report_free(&report);
    for (int side = 0; side < SIDES; side++)
        digest_free(&digests[side]);
    return report.exceeding;
}

int main(int argc, char **argv)
{
    static const char *const table_names[] = {"functions", "sites", NULL};
    struct request request = {.threshold = {.growth = -1, .noise_ns = -1},
                              .metric = {metric_names, METRIC_TIME},
                              .table = {table_names, -1},
                              .top = DEFAULT_ROWS};
    const struct tool_option options[] = {
        {"threshold", "PERCENT", option_percent, &request.threshold.growth,
         "exit with 3 if the total, a function or a call site grew by more than this", 0},
        {"metric", "NAME", option_choice, &request.metric,
         "what to judge and sort by: time (the default), calls, bytes, or elapsed for the longest "
         "rank's time",
         0},
        {"noise", "TIME", option_time, &request.threshold.noise_ns,
         "a time must also grow by more than this; by default 1% of A's recorded time over all "
         "ranks",
         0},
        {"top", "N", option_count, &request.top, "rows of each text table (12); 0 is all", 'n'},
        {"json", NULL, option_flag, &request.json, "everything, as JSON", 0},
        {"csv", NULL, option_flag, &request.csv, "one table, as CSV", 0},
        {"table", "NAME", option_choice, &request.table,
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
        .options = options,
        .min_operands = SIDES,
        .max_operands = SIDES,
    };
    char **paths = parse_options(&command, argc, argv);
    require_one_format(&command, request.json, request.csv);
    if (request.table.index >= 0 && !request.csv)
        usage_error(&command, "--table needs --csv");
    request.threshold.metric = request.metric.index;
    struct error error = {0};
    struct source sources[SIDES] = {0};
    bool exceeded = open_run(&sources[BEFORE], paths[BEFORE], &error) &&
                    open_run(&sources[AFTER], paths[AFTER], &error) &&
                    compare(sources, &request, &error);
    for (int side = 0; side < SIDES; side++)
        source_close(&sources[side]);
    if (failed(&error))
        exit_with(&error);
    int status = close_stdout();
    return status == EXIT_SUCCESS && exceeded ? EXIT_EXCEEDED : status;
}
