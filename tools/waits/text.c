/* The report for people: the causes, the totals, the waits in sentences, then the tables. */
#include "base/safe_text.h"
#include "base/units.h"
#include "tools/waits/waits.h"

#include <math.h>

enum { CHAIN_END_LINKS = 3, RANKS_SHOWN_IN_ORDER = 16 };

#define LEAST_ORIGIN_SHARE 0.1

static void print_totals(const struct results *results)
{
    const struct wait_report *report = results->report;
    const struct time_split *total = &report->total;
    const struct {
        const char *name;
        int64_t ns;
        bool is_rare;
    } rows[] = {{"Outside MPI", total->elapsed_ns - total->mpi_ns, false},
                {"Waiting", total->wait_ns, false},
                {"Rest of MPI", rest_of_mpi_ns(total), false},
                {"Listening", total->listening_ns, true},
                {"Unclassified", total->kind_ns[WAIT_UNCLASSIFIED], true}};
    bool has_threads = false;
    ARRAY_EACH (rank, &report->ranks)
        has_threads |= rank->threads > 1;
    printf("\n%-13s%9s  summed over %s rank%s%s\n", "Recorded", format_ns(total->elapsed_ns).text,
           format_count(report->ranks.count).text, plural(report->ranks.count),
           has_threads ? " and the threads that call MPI" : "");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].ns || !rows[i].is_rare)
            printf("%-13s%9s %7s\n", rows[i].name, format_ns(rows[i].ns).text,
                   format_percent(ratio(rows[i].ns, total->elapsed_ns)).text);
    if (total->startup_ns)
        printf("%-13s%9s  until MPI_Init returned; left out of all other figures\n", "Start-up",
               format_ns(total->startup_ns).text);
    if (isnan(report->parallel_efficiency))
        return;
    printf("\nParallel efficiency %s = load balance %s x communication efficiency %s\n",
           format_percent(report->parallel_efficiency).text,
           format_percent(report->load_balance).text,
           format_percent(report->communication_efficiency).text);
    if (report->thread_efficiency < 1)
        printf(DETAIL "x thread efficiency %s, since other threads idled while one worked\n",
               format_percent(report->thread_efficiency).text);
}

static void print_at(const struct trace *trace, struct call_site at)
{
    SCOPED char *label = call_label(trace, at);
    printf(" %s %s", has_place(trace, at) ? "at" : "in", label);
}

static void print_chain(const struct trace *trace, const struct finding *finding)
{
    size_t count = finding->chain.count;
    for (size_t i = 0; i < count; i++) {
        const struct chain_link *link = &finding->chain.items[i];
        if (i == CHAIN_END_LINKS && count > 2 * CHAIN_END_LINKS + 1) {
            printf(DETAIL "and so on through %zu more ranks\n", count - 2 * CHAIN_END_LINKS);
            i = count - CHAIN_END_LINKS - 1;
            continue;
        }
        printf(DETAIL "rank %u was itself waiting", link->rank);
        print_at(trace, link->at);
        printf(" for rank %u (%s)\n", i + 1 < count ? link[1].rank : finding->origin_rank,
               wait_names[link->kind].label);
    }
    if (finding->origin.kind == ACTIVITY_UNKNOWN || finding->origin_share < LEAST_ORIGIN_SHARE)
        return;
    SCOPED char *label = activity_label(trace, &finding->origin);
    printf(DETAIL "started on rank %u by %s", finding->origin_rank, label);
    if (finding->origin_share < 0.9)
        printf(" (about %.0f%% of it)", 100 * finding->origin_share);
    putchar('\n');
}

/* "MPI_Allreduce in VecNorm, from chemistry (app.c:9) < main (app.c:30)", for the chief paths. */
static void print_paths(const struct trace *trace, const char *opening, struct call_site at,
                        const path_shares *paths)
{
    if (!is_indirect(trace->groups, at.site))
        return;
    struct chief_labels labels = chief_labels(trace->groups, paths, own_path_label);
    for (size_t i = 0; i < labels.count; i++) {
        printf(DETAIL "%s", opening);
        print_text(stdout, region_name(trace, at.region));
        printf(" in %s", labels.list[i].text);
        if (labels.list[i].share < NEARLY_ALL)
            printf(": %.0f%%", 100 * labels.list[i].share);
        putchar('\n');
    }
    chief_labels_free(&labels);
}

static bool waits_for_its_like(const struct trace *trace, const struct finding *finding)
{
    const struct grouped_site *sites = trace->groups->sites.items;
    return finding->at.region == finding->cause.region &&
           sites[finding->at.site].same_path == sites[finding->cause.site].same_path;
}

static void print_finding(const struct results *results, const struct finding *finding,
                          size_t number)
{
    const struct trace *trace = results->trace;
    const struct wait *longest = &finding->longest;
    SCOPED char *waiting = ranks_label(&finding->ranks, finding->ns);
    SCOPED char *late = ranks_label(&finding->cause_ranks, finding->ns);
    printf("%3zu. %s waited %s", number, waiting, format_ns(finding->ns).text);
    print_at(trace, finding->at);
    printf(" for %s", late);
    print_at(trace, finding->cause);
    printf("\n" DETAIL "%s in ", wait_names[finding->kind].label);
    print_text(stdout, region_name(trace, finding->at.region));
    printf(", %s of the recorded time; ",
           format_percent(ratio(finding->ns, results->report->total.elapsed_ns)).text);
    if (finding->count == 1)
        printf("once,");
    else
        printf("%s times, longest %s", format_count(finding->count).text,
               format_ns(longest->end_ns - longest->call.begin_ns).text);
    printf(" at %.6f s\n", in_seconds(longest->call.begin_ns));
    print_paths(trace, "", finding->at, &finding->paths);
    if (!waits_for_its_like(trace, finding))
        print_paths(trace, "for ", finding->cause, &finding->cause_paths);
    print_chain(trace, finding);
}

static void print_findings(const struct results *results, size_t top)
{
    size_t count = results->report->findings.count, shown = top && top < count ? top : count;
    printf(count ? "\nWho waited for whom\n" : "\nNo waits were found.\n");
    int64_t rest_ns = results->report->total.wait_ns;
    for (size_t i = 0; i < shown; i++) {
        print_finding(results, &results->report->findings.items[i], i + 1);
        rest_ns -= results->report->findings.items[i].ns;
    }
    if (shown < count)
        printf(DETAIL "... and %s more, %s in all (--top 0 shows them)\n",
               format_count(count - shown).text, format_ns(rest_ns).text);
}

void print_report(const struct results *results, size_t top)
{
    const struct wait_report *report = results->report;
    print_trace_title(results->trace, results->selection);
    print_notes(results->notes, 0);
    if (!report->total.elapsed_ns) {
        printf("\nNo time was recorded for these ranks and times.\n");
        return;
    }
    print_causes(results, top);
    print_totals(results);
    print_findings(results, top);
    print_section(kinds_table(results), 0);
    if (!top || report->ranks.count <= top || report->ranks.count <= RANKS_SHOWN_IN_ORDER)
        print_section(ranks_table(results), 0);
    else
        print_section(ranks_by_wait_table(results), top);
    print_section(regions_table(results), top);
    print_section(unclassified_table(results), top);
    printf("\nThe critical path is %s long%s.\n", format_ns(report->path_ns).text,
           report->unclassified.count ? "; it cannot change rank in unclassified time" : "");
    print_section(path_ranks_table(results), top);
    print_section(path_summary_table(results), top);
}
