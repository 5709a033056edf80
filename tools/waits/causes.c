/* What made the others wait, and what the critical path consists of. */
#include "base/safe_text.h"
#include "tools/waits/waits.h"

enum { MAX_RANGES = 4, EFFECTS_SHOWN = 2, LINE_WIDTH = 110 };
/* Of all waiting, and of a cause's cost. Less is left out of the usual text. */
#define LEAST_CAUSE_SHARE 0.01
#define LEAST_EFFECT_SHARE 0.1

static char *with_peers_label(const struct cause *cause)
{
    struct rank_times chiefs = chief_ranks(&cause->ranks, cause->cost.ns);
    rank_list ranks = ranks_among(&chiefs);
    ARRAY_EACH (range, &cause->peers)
        rank_list_add(&ranks, range->first, range->last);
    char *label = copy_text(format_ranks(&ranks, MAX_RANGES).text);
    ARRAY_FREE(&ranks);
    return label;
}

static bool is_rough(const struct activity_time *time)
{
    return time->what.kind == ACTIVITY_FUNCTION && time->samples < FEW_SAMPLES;
}

static void print_headline(const struct results *results, const struct cause *cause, size_t number)
{
    const struct activity_time *cost = &cause->cost;
    SCOPED char *what = activity_label(results->trace, &cost->what);
    SCOPED char *ranks =
        cause->peers.count ? with_peers_label(cause) : ranks_label(&cause->ranks, cost->ns);
    SCOPED char *price = format_text("cost %s%s of waiting, %.*f%% of the run",
                                     is_rough(cost) ? "about " : "", format_ns(cost->ns).text,
                                     ratio(cost->ns, results->report->total.elapsed_ns) < 0.1,
                                     100 * ratio(cost->ns, results->report->total.elapsed_ns));
    if (cost->what.kind == ACTIVITY_DESCHEDULED) {
        printf("%3zu. %s %s descheduled, which %s\n", number, ranks,
               cause->ranks.list.count > 1 ? "were" : "was", price);
        return;
    }
    size_t width =
        printf("%3zu. %s", number, what) + strlen(" on  ") + strlen(ranks) + strlen(price);
    printf("%son %s %s\n", width <= LINE_WIDTH ? " " : "\n" DETAIL, ranks, price);
}

/* Whether only an offset tells its call from that of another effect. */
static bool has_namesake(const struct call_groups *groups, const struct cause *cause,
                         const struct effect *effect)
{
    uint32_t label = groups->sites.items[leading_site(groups, effect->at.site)].same_label;
    ARRAY_EACH (other, &cause->effects)
        if (other != effect && other->at.region == effect->at.region &&
            groups->sites.items[leading_site(groups, other->at.site)].same_label == label)
            return true;
    return false;
}

static void print_effect(const struct trace *trace, const struct cause *cause,
                         const struct effect *effect)
{
    const struct call_groups *groups = trace->groups;
    const struct frame *frame = leading_frame(groups, effect->at.site);
    bool is_all = ratio(effect->ns, cause->cost.ns) >= NEARLY_ALL;
    SCOPED char *call = printable_text(region_name(trace, effect->at.region));
    size_t width =
        printf(DETAIL "%s waited %s%sin %s", format_ranks(&effect->ranks, MAX_RANGES).text,
               is_all ? "" : format_ns(effect->ns).text, is_all ? "" : " ", call);
    if (frame->line || *frame->function || *frame->file) {
        SCOPED char *path =
            frame->line || groups->by == GROUP_BY_PATH ? own_path_label(groups, effect->at.site)
            : has_namesake(groups, cause, effect)      ? leading_label(groups, effect->at.site)
                                                       : frame_label(frame);
        bool fits = width + strlen(", in ") + strlen(path) <= LINE_WIDTH;
        printf(",%s%s %s", fits ? " " : "\n" DETAIL "  ", *frame->function ? "in" : "at", path);
    }
    putchar('\n');
}

static void print_cause(const struct results *results, const struct cause *cause, size_t number)
{
    const struct activity_time *cost = &cause->cost;
    print_headline(results, cause, number);
    SCOPED char *place = activity_place(results->trace, &cost->what);
    if (place)
        printf(DETAIL "%s\n", place);
    if (is_rough(cost))
        printf(DETAIL "the function is known from only %s samples\n",
               format_count(cost->samples).text);
    if (cause->peers.count) {
        SCOPED char *last = ranks_label(&cause->ranks, cost->ns);
        printf(DETAIL "%s came last, and the others took about as long\n", last);
    }
    size_t shown = 0;
    int64_t rest_ns = cost->ns;
    ARRAY_EACH (effect, &cause->effects) {
        if (shown == EFFECTS_SHOWN || (shown && ratio(effect->ns, cost->ns) < LEAST_EFFECT_SHARE))
            break;
        print_effect(results->trace, cause, effect);
        rest_ns -= effect->ns;
        shown++;
    }
    if (ratio(rest_ns, cost->ns) >= LEAST_EFFECT_SHARE)
        printf(DETAIL "and %s at other calls\n", format_ns(rest_ns).text);
}

void print_causes(const struct results *results, size_t top)
{
    const struct causes *causes = &results->report->causes;
    int64_t wait_ns = results->report->total.wait_ns, rest_ns = wait_ns - causes->unexplained_ns;
    if (!wait_ns)
        return;
    printf("\nWhat made the others wait\n");
    size_t shown = 0;
    ARRAY_EACH (cause, &causes->list) {
        if (top && (shown == top || (shown && ratio(cause->cost.ns, wait_ns) < LEAST_CAUSE_SHARE)))
            break;
        print_cause(results, cause, ++shown);
        rest_ns -= cause->cost.ns;
    }
    if (shown < causes->list.count)
        printf("  ... and %s more, %s in all (--top 0 shows them)\n",
               format_count(causes->list.count - shown).text, format_ns(rest_ns).text);
    if (causes->unexplained_ns)
        printf("  Unexplained: %s of the %s of waiting\n", format_ns(causes->unexplained_ns).text,
               format_ns(wait_ns).text);
    if (results->trace->why_no_samples) {
        printf("  Samples or named regions would tell more, but ");
        print_text(stdout, results->trace->why_no_samples);
        putchar('\n');
    }
}

struct rank_cost {
    const struct cause *cause;
    struct rank_time time;
};

static int by_time(const void *left, const void *right)
{
    const struct rank_cost *a = left, *b = right;
    return ORDER(b->time.ns, a->time.ns) ?: ORDER(a->cause, b->cause) ?: ORDER(a->time.rank, b->time.rank);
}

static void table_activity(struct table *table, const struct trace *trace,
                           const struct activity_time *time)
{
    const struct activity *what = &time->what;
    SCOPED char *label = activity_label(trace, what);
    table_text(table, label);
    table_text(table, activity_key(what));
    table_site(table, activity_site(trace, what));
    table_text(table, region_name(trace, what->region));
    table_integer_if(table, what->kind == ACTIVITY_FUNCTION, (int64_t)time->samples);
    table_call(table, trace, what->stretch.from);
    table_call(table, trace, what->stretch.to);
    table_call_path(table, trace, what->stretch.from);
    table_call_path(table, trace, what->stretch.to);
}

/* A row for each activity on each rank. */
struct rank_costs {
    const struct trace *trace;
    int64_t whole_ns;
    struct rank_cost rows[];
};

static void add_rank_cost(struct table *table, const void *subject, size_t number)
{
    const struct rank_costs *costs = subject;
    const struct rank_cost *row = &costs->rows[number];
    table_integer(table, row->time.rank);
    table_real(table, in_seconds(row->time.ns));
    table_real(table, ratio(row->time.ns, costs->whole_ns));
    table_activity(table, costs->trace, &row->cause->cost);
}

static struct table table_by_rank(const struct trace *trace, const cause_list *list,
                                  int64_t whole_ns)
{
    static const struct column columns[] = {{"Rank", "rank", COLUMN_ID, false},
                                            {"Time", "seconds", COLUMN_SECONDS, false},
                                            {"%", "share", COLUMN_PERCENT, false},
                                            {"Activity", NULL, COLUMN_TEXT, false},
                                            {NULL, "kind", COLUMN_TEXT, false},
                                            {NULL, "site", COLUMN_SITE, false},
                                            {NULL, "region", COLUMN_TEXT, false},
                                            {"Samples", "samples", COLUMN_COUNT, false},
                                            CALL_COLUMNS("from_call", "from"),
                                            CALL_COLUMNS("to_call", "to"),
                                            PATH_COLUMNS("from_"),
                                            PATH_COLUMNS("to_"),
                                            {0}};
    size_t count = 0;
    ARRAY_EACH (cause, list)
        count += cause->ranks.list.count;
    struct rank_costs *costs = allocate(1, sizeof *costs + count * sizeof *costs->rows);
    *costs = (struct rank_costs){trace, whole_ns};
    struct rank_cost *row = costs->rows;
    ARRAY_EACH (cause, list)
        ARRAY_EACH (time, &cause->ranks.list)
            *row++ = (struct rank_cost){cause, *time};
    qsort(costs->rows, count, sizeof *costs->rows, by_time);
    return (struct table){columns, .rows = {count, add_rank_cost, costs}, .owned = costs};
}

struct table causes_table(const struct results *results)
{
    const struct wait_report *report = results->report;
    return table_by_rank(results->trace, &report->causes.list, report->total.elapsed_ns);
}

struct table path_activities_table(const struct results *results)
{
    const struct wait_report *report = results->report;
    return table_by_rank(results->trace, &report->path_activities, report->path_ns);
}

struct table path_summary_table(const struct results *results)
{
    static const struct column columns[] = {{"On the path", NULL, COLUMN_SECONDS, false},
                                            {"%", NULL, COLUMN_PERCENT, false},
                                            {"Where", NULL, COLUMN_TEXT, false},
                                            {"Activity", NULL, COLUMN_TEXT, false},
                                            {0}};
    struct table table = {.columns = columns};
    ARRAY_EACH (row, &results->report->path_activities) {
        SCOPED char *ranks = ranks_label(&row->ranks, row->cost.ns);
        SCOPED char *what = activity_label(results->trace, &row->cost.what);
        SCOPED char *text = format_text("%s%s", what, is_rough(&row->cost) ? ", few samples" : "");
        table_real(&table, in_seconds(row->cost.ns));
        table_real(&table, ratio(row->cost.ns, results->report->path_ns));
        table_text(&table, ranks);
        table_text(&table, text);
    }
    return table;
}
