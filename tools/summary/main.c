/* mpitrace summary: a job's profile at a glance. */
#include "base/clock.h"
#include "base/safe_text.h"
#include "base/units.h"
#include "hang/findings.h"
#include "run/operand.h"
#include "summary/gaps.h"
#include "summary/input.h"
#include "tools/common/grouping.h"
#include "tools/common/output.h"
#include "tools/summary/open_part.h"
#include "tools/summary/tables.h"

#include <inttypes.h>
#include <limits.h>
#include <time.h>

enum { GLANCE_ROWS = 8, GLANCE_NOTES = 12 };

/* In the order of the text. */
static const struct section {
    const char *name;
    table_maker *make;
    table_maker *make_glance; /* NULL if the text has it only on request */
    bool only_for_chosen_ranks;
} sections[] = {
    {"ranks", ranks_table, notable_ranks_table, false},
    {"machine", machine_table, NULL, false},
    {"functions", functions_table, functions_table, false},
    {"sites", sites_table, sites_table, false},
    {"paths", paths_table, NULL, false},
    {"tree", tree_table, tree_glance_table, false},
    {"sizes", sizes_table, size_ranges_table, false},
    {"files", files_table, files_table, false},
    {"file_sizes", file_sizes_table, NULL, false},
    {"regions", regions_table, regions_table, false},
    {"region_functions", region_functions_table, NULL, false},
    {"markers", markers_table, markers_table, false},
    {"throttled", throttled_table, throttled_table, false},
    {"losses", losses_table, losses_table, false},
    {"peers", peers_table, peers_table, true},
};

struct summary_options {
    rank_list ranks;
    struct grouping grouping;
    struct choice table;
    struct report_form form;
};

static json_t *ending_of(const struct profile_source *source)
{
    return source->job->recovered ? ending_beside(source->path) : json_null();
}

static void print_title(const struct summary *summary, const rank_list *chosen)
{
    const struct profile_job *job = summary->job;
    print_text(stdout, *job->program ? job->program : "A job");
    printf(" on %s%s rank%s", summary->source->rank_count_is_known ? "" : "at least ",
           format_count(job->rank_count).text, plural(job->rank_count));
    char date[32];
    time_t start = job->start_ns / NS_PER_SECOND;
    struct tm local;
    if (start && localtime_r(&start, &local) && strftime(date, sizeof date, "%F %T", &local))
        printf(", started %s", date);
    printf("%s\nRead from ", job->recovered ? ", recovered" : "");
    print_text(stdout, summary->source->path);
    if (chosen->count)
        printf("\nShowing only %s", format_ranks(chosen, NAMED_RANGES).text);
    printf("\n\n");
}

static void print_totals(const struct summary *summary)
{
    const struct profile_rank *sum = &summary->sum.figures;
    const struct names *hosts = &summary->hosts;
    bool several = summary->ranks.count > 1;
    printf("Recorded  %s%s", format_ns(summary->longest_elapsed_ns).text,
           several ? " on the longest rank" : "");
    if (hosts->list.count == 1) {
        printf(", on host ");
        print_text(stdout, names_text(hosts, 0));
    } else if (hosts->list.count) {
        printf(", on %s hosts", format_count(hosts->list.count).text);
    }
    if (summary->sum.startup_ns)
        printf("\nStart-up  %s in MPI_Init%s; left out of the shares",
               format_ns(summary->sum.startup_ns).text, several ? ", summed over ranks" : "");
    if (summary->sum.run_ns)
        printf("\nIn MPI    %s of the time: %s of %s%s",
               format_percent(ratio(summary->timed_mpi_ns, summary->sum.run_ns)).text,
               format_ns(summary->timed_mpi_ns).text, format_ns(summary->sum.run_ns).text,
               summary->ranks_with[SEVERAL_THREADS].count
                   ? ", summed over the threads that call MPI"
               : !several ? ""
               : summary->timed_mpi_ns == summary->sum.run_mpi_ns
                   ? ", summed over ranks"
                   : ", summed over the ranks that have a file");
    printf("\nCalls     %s profiled", format_count(summary->sum.calls).text);
    if (summary->source->format->is_complete)
        printf(", %s traced; %s message%s paired", format_count(sum->traced_calls).text,
               format_count(sum->paired_messages).text, plural(sum->paired_messages));
    putchar('\n');
}

static void print_glance(const struct summary *summary, const struct notes *notes,
                         const struct summary_options *options)
{
    print_title(summary, &options->ranks);
    json_t *ending = ending_of(summary->source);
    print_ending(ending);
    json_decref(ending);
    print_totals(summary);
    print_machine_totals(summary);
    if (notes->list.count)
        putchar('\n');
    print_notes(notes, options->form.top ? GLANCE_NOTES : 0);
    for (const struct section *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        if (!section->make_glance || (section->only_for_chosen_ranks && !options->ranks.count))
            continue;
        bool is_condensed = section->make_glance != section->make;
        print_section(section->make_glance(summary),
                      is_condensed ? 0 : rows_to_show(&options->form, GLANCE_ROWS));
    }
}

static void print_whole_json(const struct summary *summary, const struct notes *notes)
{
    const struct profile_job *job = summary->job;
    const struct profile_rank *sum = &summary->sum.figures;
    const struct profile_source *source = summary->source;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"ending", ending_of(source)},
        {"program", json_text(*job->program ? job->program : NULL)},
        {"path", json_text(source->path)},
        {"source", json_text(source->format->name)},
        {"rank_count", source->rank_count_is_known ? json_integer(job->rank_count) : json_null()},
        {"ranks_with_calls", json_integer(rank_list_size(&source->with_calls))},
        {"start_unix_s", job->start_ns ? json_integer(job->start_ns / NS_PER_SECOND) : json_null()},
        {"recovered", json_boolean(job->recovered)},
        {"elapsed_s", json_figure(in_seconds(summary->longest_elapsed_ns))},
        {"mpi_s", json_figure(in_seconds(sum->mpi_ns))},
        {"mpi_share", json_figure(ratio(summary->timed_mpi_ns, summary->sum.run_ns))},
        {"startup_s", json_figure(in_seconds(summary->sum.startup_ns))},
        {"calls", json_integer(summary->sum.calls)},
        {"traced", json_integer(sum->traced_calls)},
        {"dropped", json_integer(sum->dropped_calls)},
        {"unfinished", json_integer(sum->unfinished_calls)},
        {"paired_messages", json_integer(sum->paired_messages)},
        {"outside_messages", json_integer(sum->outside_messages)},
        {"ambiguous_messages", json_integer(sum->ambiguous_messages)},
        {"notes", json_notes(notes)},
        {"machine_notes", machine_notes_json(summary)},
    };
    json_t *report = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(report, members[i].key, members[i].value);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_object_set_new(report, sections[i].name, json_section(sections[i].make(summary)));
    print_json(report);
}

static bool check_ranks(const struct profile_source *source, const rank_list *chosen,
                        struct error *error)
{
    ARRAY_EACH (range, chosen) {
        if (source->rank_count_is_known && range->last >= source->job->rank_count)
            return fail(error, "there is no rank %" PRIu32 " in %s: the last is %" PRIu32,
                        (uint32_t)range->last, source->path, source->job->rank_count - 1);
        for (uint32_t rank = range->first; rank <= range->last; rank++)
            if (!rank_list_contains(&source->ranks, rank))
                return fail(error, "there is nothing on rank %" PRIu32 " in %s", rank,
                            source->path);
    }
    return true;
}

static bool summarize(const struct profile_source *source, const struct summary_options *options,
                      struct error *error)
{
    struct summary summary;
    bool read =
        summary_make(&summary, source, options->ranks.count ? &options->ranks : &source->ranks,
                     &options->grouping, error);
    if (read) {
        struct notes notes = {0};
        note_profile_gaps(&notes, &summary);
        note_unknown_files(&notes, &summary);
        note_archive_gaps(&notes, &summary);
        int table = options->table.index;
        if (table < 0 ? !options->form.csv && !options->form.json
                      : sections[table].make == machine_table)
            note_machine_of(&notes, &summary);
        if (options->form.csv || table >= 0)
            print_section_alone((table < 0 ? functions_table : sections[table].make)(&summary),
                                &options->form, &notes);
        else if (options->form.json)
            print_whole_json(&summary, &notes);
        else
            print_glance(&summary, &notes, options);
        notes_free(&notes);
    }
    summary_free(&summary);
    return read;
}

int main(int argc, char **argv)
{
    const char *table_names[COUNT_OF(sections) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        table_names[i] = sections[i].name;
    struct summary_options options = {
        .grouping = DEFAULT_GROUPING, .table = {table_names, -1}, .form.top = USUAL_TOP};
    struct selection times = SELECT_EVERYTHING;
    struct run_part part = {.selection = &times};
    const struct tool_option option_table[] = {
        {"rank", "N", option_ranks, &options.ranks, "only this rank", 'r'},
        {"ranks", "LIST", option_ranks, &options.ranks, "only these, such as 0-15,64", 0},
        PART_OPTIONS(&part),
        GROUPING_OPTIONS(&options.grouping),
        {"table", "NAME", option_choice, &options.table,
         "one table in full: ranks, machine, functions, sites, paths, tree, sizes, files, "
         "file_sizes, regions, "
         "region_functions, markers, throttled, losses or peers",
         't'},
        FORM_OPTIONS(&options.form, "rows of each text table (8); 0 is all",
                     "everything, or one --table, as JSON",
                     "the functions, or one --table, as CSV"),
        {0},
    };
    const struct command command = {
        .name = "summary",
        .operands = "[FOLDER | FILE...]",
        .purpose = "Show where a job's time in MPI went: by rank, function, call site and size.",
        .epilogue =
            RUN_FOLDER_HELP "\nFILEs are the mpi_profile text files of one job, also those of "
                            "HPCT and of\nIBM's mpitrace; a folder of them will do.",
        .options = option_table,
        .max_operands = INT_MAX,
    };
    char **paths = parse_options(&command, argc, argv);
    require_one_format(&command, &options.form);
    if (part_is_set(&part) && paths[0] && paths[1])
        usage_error(&command, "--from and --to need a run's trace, which text files lack");
    struct error error = {0};
    struct profile_source source;
    bool done = (part_is_set(&part) ? open_part(&source, paths[0], &part, argv, &error)
                                    : source_open(&source, paths, &error)) &&
                check_ranks(&source, &options.ranks, &error) &&
                summarize(&source, &options, &error);
    source_close(&source);
    ARRAY_FREE(&options.ranks);
    if (!done)
        exit_with(&error);
    finish_grouping(&options.grouping);
    return close_stdout();
}
