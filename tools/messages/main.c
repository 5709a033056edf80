/* mpitrace messages: which line sent to which, and which rank to which. */
#include "base/units.h"
#include "report/progress.h"
#include "tools/common/output.h"
#include "tools/messages/traffic.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"

enum { DEFAULT_TOP = 16 };

enum { PAIRS, MATRIX, COMMUNICATORS, MESSAGES };
static const char *const table_names[] = {"pairs", "matrix", "communicators", "messages", NULL};
static table_maker *const table_makers[] = {pairs_table, matrix_table, communicators_table,
                                            messages_table};
enum { BY_BYTES, BY_MESSAGES };
static const char *const measure_names[] = {"bytes", "messages", NULL};

struct messages_options {
    struct filter filter;
    struct grouping grouping;
    struct choice table, measure;
    struct report_form form;
    bool matrix, list, heat_map;
};

/* --by also chooses the heat map's measure. */
static bool option_by(const char *text, void *target, struct error *error)
{
    struct messages_options *options = target;
    struct error about_one = {0};
    struct choice measure = options->measure;
    if (option_choice(text, &measure, &about_one)) {
        options->measure = measure;
        return true;
    }
    return option_group_by(text, &options->grouping.by, &about_one) ||
           fail(error, "expected one of site, caller, path, bytes, messages");
}

static void print_overview(const struct traffic *traffic, const struct notes *notes,
                           const struct messages_options *options)
{
    size_t top = rows_to_show(&options->form, DEFAULT_TOP);
    print_trace_title(traffic->trace, &options->filter.selection);
    print_notes(notes, 0);
    printf("\n%s point-to-point message%s, %s\n", format_count(traffic->total.messages).text,
           plural(traffic->total.messages), format_bytes((double)traffic->total.bytes).text);
    if (!traffic->total.messages)
        return;
    if (!options->heat_map)
        print_section(pairs_table(traffic), top);
    if (options->heat_map || (top && traffic->edge_count > top))
        print_heat_map(traffic, options->measure.index == BY_MESSAGES);
    else
        print_section(matrix_table(traffic), 0);
}

static void print_whole_json(const struct traffic *traffic, const struct notes *notes)
{
    json_t *head =
        json_pack("{so sI sI}", "path", json_text(traffic->trace->path), "messages",
                  (json_int_t)traffic->total.messages, "bytes", (json_int_t)traffic->total.bytes);
    add_caveats_json(head, analysis_caveats(traffic->analysis), notes);
    putchar('{');
    json_dumpf(head, stdout, JSON_STYLE | JSON_EMBED);
    json_decref(head);
    for (int table = PAIRS; table < MESSAGES; table++) {
        printf(",\n\"%s\": ", table_names[table]);
        print_long_section_json(table_makers[table](traffic));
    }
    printf("}\n");
}

static void print_traffic(const struct traffic *traffic, const struct messages_options *options)
{
    struct notes notes = caveat_notes(traffic->trace, analysis_caveats(traffic->analysis));
    int table = options->table.index;
    progress_clear();
    if (options->form.csv || table >= 0)
        print_section_alone(table_makers[table < 0 ? PAIRS : table](traffic), &options->form,
                            &notes);
    else if (options->form.json)
        print_whole_json(traffic, &notes);
    else
        print_overview(traffic, &notes, options);
    notes_free(&notes);
}

static void report_on(struct trace *trace, void *context, struct error *error)
{
    struct messages_options *options = context;
    struct analysis_options wanted = {
        .selection = options->filter.selection, .with_messages = true, .without_waits = true};
    struct analysis *analysis = filter_prepare(&options->filter, trace, error)
                                    ? analyse_selection(trace, &wanted, error)
                                    : NULL;
    if (!analysis)
        return;
    struct traffic traffic;
    traffic_sum(&traffic, trace, analysis, &options->filter, options->table.index == MESSAGES);
    if (is_first_worker())
        print_traffic(&traffic, options);
    traffic_free(&traffic);
    analysis_free(analysis);
}

static void settle_form(const struct command *command, struct messages_options *options)
{
    if (options->form.json + options->form.csv + options->heat_map > 1)
        usage_error(command, "choose one of --json, --csv and --heat-map");
    if ((options->table.index >= 0) + options->list + (options->matrix || options->heat_map) > 1)
        usage_error(command, "choose one of --table, --list, --matrix and --heat-map");
    if (options->list || (options->matrix && !options->heat_map))
        options->table.index = options->list ? MESSAGES : MATRIX;
}

int main(int argc, char **argv)
{
    struct messages_options options = {.filter.selection = SELECT_EVERYTHING,
                                       .grouping = DEFAULT_GROUPING,
                                       .table = {table_names, -1},
                                       .measure = {measure_names, BY_BYTES},
                                       .form.top = USUAL_TOP};
    struct filter *filter = &options.filter;
    struct run_part part = {.selection = &filter->selection};
    const struct tool_option option_table[] = {
        {"rank", "N", option_ranks, &filter->selection.ranks, "only those to or from this rank",
         'r'},
        {"ranks", "LIST", option_ranks, &filter->selection.ranks, "or these, such as 0-15,64", 0},
        {"sender", "LIST", option_ranks, &filter->senders, "only those from these ranks", 0},
        {"receiver", "LIST", option_ranks, &filter->receivers, "only those to these ranks", 0},
        {"tag", "LIST", option_tags, &filter->tags, "only those with these tags", 0},
        {"comm", "NAME", option_text, &filter->communicator,
         "only on this communicator, by name or number", 0},
        {"line", "FILE[:LINE]", option_text, &filter->line,
         "only those sent, received or completed there, or in what is called from there", 0},
        PART_OPTIONS(&part),
        {"table", "NAME", option_choice, &options.table,
         "one table in full: pairs, matrix, communicators or messages", 't'},
        {"matrix", NULL, option_flag, &options.matrix, "the same as --table matrix", 0},
        {"list", NULL, option_flag, &options.list, "single messages: the same as --table messages",
         0},
        {"heat-map", NULL, option_flag, &options.heat_map, "draw the matrix", 0},
        {"by", "WHAT", option_by, &options,
         GROUPING_HELP "; shade the heat map by bytes (default) or messages", 0},
        LIBRARY_OPTION(&options.grouping),
        FORM_OPTIONS(&options.form, "rows of each text table (16); 0 is all",
                     "the sums, or one table, as JSON", "the pairs, or one table, as CSV"),
        WORKER_OPTIONS,
        {0},
    };
    const struct command command =
        TRACE_COMMAND("messages", option_table,
                      "Show point-to-point messages from line to line, and from rank to rank.");
    char **operands = parse_options(&command, argc, argv);
    settle_form(&command, &options);
    work_on_trace(operands[0], &options.grouping, &part, report_on, &options);
    filter_free(filter);
    return close_stdout();
}
