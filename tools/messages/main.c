/* mpitrace messages: which line sent to which, and which rank to which. */
#include "base/units.h"
#include "tools/common/output.h"
#include "tools/messages/traffic.h"
#include "tools/trace/caveats.h"
#include "tools/trace/input.h"

#define NOT_GIVEN UINT64_MAX
enum { DEFAULT_TOP = 16 };

enum { PAIRS, MATRIX, COMMUNICATORS, MESSAGES };
static const char *const table_names[] = {"pairs", "matrix", "communicators", "messages", NULL};
static const struct listing *const listings[] = {&pair_listing, &matrix_listing,
                                                 &communicator_listing, &message_listing};
enum { BY_BYTES, BY_MESSAGES };
static const char *const measure_names[] = {"bytes", "messages", NULL};

struct request {
    struct filter filter;
    struct choice table, measure;
    uint64_t top;
    bool json, csv, matrix, list, heat_map;
};

static void print_overview(const struct traffic *traffic, const struct request *request)
{
    size_t top = request->top == NOT_GIVEN ? DEFAULT_TOP : request->top;
    print_trace_title(traffic->trace, &request->filter.selection);
    print_caveats(traffic->trace, analysis_caveats(traffic->analysis), false);
    printf("\n%s point-to-point message%s, %s\n", format_count(traffic->total.messages).text,
           plural(traffic->total.messages), format_bytes((double)traffic->total.bytes).text);
    if (!traffic->total.messages)
        return;
    putchar('\n');
    if (!request->heat_map) {
        print_listing_text(&pair_listing, traffic, top);
        putchar('\n');
    }
    if (request->heat_map || (top && traffic->edges.count > top))
        print_heat_map(traffic, request->measure.index == BY_MESSAGES);
    else
        print_listing_text(&matrix_listing, traffic, 0);
}

static void print_whole_json(const struct traffic *traffic)
{
    json_t *head =
        json_pack("{so sI sI}", "path", json_text(traffic->trace->path), "messages",
                  (json_int_t)traffic->total.messages, "bytes", (json_int_t)traffic->total.bytes);
    add_caveats_json(head, traffic->trace, analysis_caveats(traffic->analysis));
    putchar('{');
    json_dumpf(head, stdout, JSON_STYLE | JSON_EMBED);
    json_decref(head);
    for (int table = PAIRS; table < MESSAGES; table++) {
        printf(",\n\"%s\": ", table_names[table]);
        print_listing_json(listings[table], traffic);
    }
    printf("}\n");
}

static void print_one_table(const struct traffic *traffic, const struct request *request)
{
    const struct listing *listing =
        listings[request->table.index < 0 ? PAIRS : request->table.index];
    print_caveats(traffic->trace, analysis_caveats(traffic->analysis), true);
    if (request->json) {
        print_listing_json(listing, traffic);
        putchar('\n');
    } else if (request->csv) {
        print_listing_csv(listing, traffic);
    } else {
        print_listing_text(listing, traffic, request->top == NOT_GIVEN ? 0 : request->top);
    }
}

static void report_on(struct trace *trace, struct request *request, struct error *error)
{
    struct analysis_options options = {.selection = request->filter.selection,
                                       .with_messages = true};
    struct analysis *analysis = filter_prepare(&request->filter, trace, error)
                                    ? analyse_selection(trace, &options, error)
                                    : NULL;
    if (!analysis)
        return;
    struct traffic traffic =
        traffic_sum(trace, analysis, &request->filter, request->table.index == MESSAGES);
    if (request->csv || request->table.index >= 0)
        print_one_table(&traffic, request);
    else if (request->json)
        print_whole_json(&traffic);
    else
        print_overview(&traffic, request);
    traffic_free(&traffic);
    analysis_free(analysis);
}

static void settle_form(const struct command *command, struct request *request)
{
    if (request->json + request->csv + request->heat_map > 1)
        usage_error(command, "choose one of --json, --csv and --heat-map");
    if ((request->table.index >= 0) + request->list + (request->matrix || request->heat_map) > 1)
        usage_error(command, "choose one of --table, --list, --matrix and --heat-map");
    if (request->list || (request->matrix && !request->heat_map))
        request->table.index = request->list ? MESSAGES : MATRIX;
}

int main(int argc, char **argv)
{
    struct request request = {.filter.selection = SELECT_EVERYTHING,
                              .table = {table_names, -1},
                              .measure = {measure_names, BY_BYTES},
                              .top = NOT_GIVEN};
    struct filter *filter = &request.filter;
    const struct tool_option options[] = {
        {"rank", "N", option_ranks, &filter->selection.ranks, "only those to or from this rank",
         'r'},
        {"ranks", "LIST", option_ranks, &filter->selection.ranks, "or these, such as 0-15,64", 0},
        {"sender", "LIST", option_ranks, &filter->senders, "only those from these ranks", 0},
        {"receiver", "LIST", option_ranks, &filter->receivers, "only those to these ranks", 0},
        {"tag", "LIST", option_tags, &filter->tags, "only those with these tags", 0},
        {"comm", "NAME", option_text, &filter->communicator,
         "only on this communicator, by name or number", 0},
        {"line", "FILE[:LINE]", option_text, &filter->line,
         "only those sent, received or completed there", 0},
        {"from", "TIME", option_time, &filter->selection.from_ns,
         "only those sent from this time, such as 1.5 or 20ms", 0},
        {"to", "TIME", option_time, &filter->selection.to_ns, "only those sent before this time",
         0},
        {"table", "NAME", option_choice, &request.table,
         "one table in full: pairs, matrix, communicators or messages", 't'},
        {"matrix", NULL, option_flag, &request.matrix, "the same as --table matrix", 0},
        {"list", NULL, option_flag, &request.list, "single messages: the same as --table messages",
         0},
        {"heat-map", NULL, option_flag, &request.heat_map, "draw the matrix", 0},
        {"by", "WHAT", option_choice, &request.measure, "shade it by bytes (default) or messages",
         0},
        {"top", "N", option_count, &request.top, "rows of each text table (16); 0 is all", 'n'},
        {"json", NULL, option_flag, &request.json, "the sums, or one table, as JSON", 0},
        {"csv", NULL, option_flag, &request.csv, "the pairs, or one table, as CSV", 0},
        {0},
    };
    const struct command command = {
        .name = "messages",
        .operands = "[FOLDER]",
        .purpose = "Show point-to-point messages from line to line, and from rank to rank.",
        .epilogue = ARCHIVE_HELP,
        .options = options,
        .max_operands = 1,
    };
    char **operands = parse_options(&command, argc, argv);
    settle_form(&command, &request);
    struct error error = {0};
    struct trace *trace = open_trace_operand(operands[0], &error);
    if (trace)
        report_on(trace, &request, &error);
    trace_close(trace);
    filter_free(filter);
    if (failed(&error))
        exit_with(&error);
    return close_stdout();
}
