/* The report for people. */
#include "base/safe_text.h"
#include "tools/steps/results.h"
#include "tools/trace/labels.h"

#include <inttypes.h>

/* As a shell takes it. */
static void print_word(const char *word)
{
    bool is_plain = !strpbrk(word, " \"#$&'()*;<>?[\\]`{|}~!");
    SCOPED char *printable = printable_text(word);
    fputs(is_plain ? "" : "'", stdout);
    for (const char *next = printable; *next; next++)
        *next == '\'' ? fputs("'\\''", stdout) : putchar(*next);
    fputs(is_plain ? "" : "'", stdout);
}

static void print_function(const char *before, const char *function)
{
    fputs(*function ? before : "", stdout);
    print_text(stdout, function);
    putchar('\n');
}

static void print_time(const char *name, int64_t ns)
{
    if (ns >= 0)
        printf("%-7s%9s\n", name, format_ns(ns).text);
}

static void print_totals(const struct run_steps *steps)
{
    int64_t sum_ns = 0;
    LIST_EACH (struct step, step, &steps->list)
        sum_ns += step_ns(step);
    printf("\n%s step%s, each begun by a visit to ", format_count(steps->list.count).text,
           plural(steps->list.count));
    print_text(stdout, steps->where);
    print_function(", in ", steps->function);
    putchar('\n');
    print_time("Set-up", steps->setup_ns);
    print_time("Steps", sum_ns);
    print_time("Tail", steps->tail_ns);
}

static void print_cause(const struct trace *trace, const struct step_cause *cause, const char *when)
{
    SCOPED char *label = step_cause_label(trace, cause);
    if (label)
        printf("  %s rank %u spends %s more on %s\n", when, cause->rank,
               format_ns(cause->excess.ns).text, label);
}

static void print_drift(const struct trace *trace, const struct step_drift *drift)
{
    bool is_slower = drift->late_ns > drift->early_ns;
    printf("\nDrift: steps grow %s from about step %" PRIu64 " on, from %s to %s\n",
           is_slower ? "slower" : "faster", drift->from, format_ns(drift->early_ns).text,
           format_ns(drift->late_ns).text);
    print_cause(trace, &drift->cause, is_slower ? "At the end" : "At first");
}

static const char *ordinal_suffix(uint64_t number)
{
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    return suffixes[number % 10 < COUNT_OF(suffixes) && number / 10 % 10 != 1 ? number % 10 : 0];
}

static void print_period(const struct trace *trace, const struct step_period *period)
{
    printf("\nEvery %" PRIu64 "%s step is longer, by %s: %" PRIu64 ", %" PRIu64
           " and %s more take %s\n",
           period->every, ordinal_suffix(period->every), format_ns(period->extra_ns).text,
           period->first, period->first + period->every, format_count(period->count - 2).text,
           format_ns(period->ns).text);
    print_cause(trace, &period->cause, "In those");
}

static void print_outliers(const struct step_results *results, size_t top)
{
    struct table table = outliers_table(results);
    const char *other = table.rows.count < results->report->slow.count ? " other" : "";
    if (table.rows.count)
        printf("\n%s%s slow step%s", format_count(table.rows.count).text, other,
               plural(table.rows.count));
    else
        printf("\nNo%s step is slow\n", other);
    print_section(table, top);
}

static void print_setting(const char *purpose, const char *name, const char *value)
{
    if (!value)
        return;
    printf("%-26s%s", purpose, name);
    print_word(value);
    putchar('\n');
}

static void print_other_step(const struct repetition *other)
{
    if (!other->where)
        return;
    SCOPED char *purpose = format_text("For %s steps instead:", format_count(other->visits).text);
    printf("%-25s --step ", purpose);
    print_word(other->where);
    print_function("   # in ", other->function);
}

static void print_advice(const struct step_results *results)
{
    SCOPED char *some = steps_setting_for(results);
    SCOPED char *slow = slow_steps_setting_for(results);
    const struct step_report *report = results->report;
    putchar('\n');
    if (report->slow.count)
        printf("%-26s--from step:%" PRIu64 " --to step:%" PRIu64 "\n",
               "To look at the slowest:", slow_step_at(report, 0)->step.number,
               slow_step_at(report, 0)->step.number);
    print_setting(report->slow.count ? "To trace only around it:" : "To trace only ten:",
                  "TRACE_STEPS=", some);
    print_setting("To keep only slow steps:", "TRACE_SLOW_STEPS=", slow);
    print_other_step(&results->steps->shorter);
    print_other_step(&results->steps->longer);
}

void print_steps_text(const struct step_results *results, size_t top)
{
    const struct run_steps *steps = results->steps;
    if (results->notes->list.count)
        putchar('\n');
    print_notes(results->notes, 0);
    if (!steps->list.count)
        return;
    print_totals(steps);
    print_section(distribution_table(results), 0);
    print_plot(results);
    if (results->report->drift.from)
        print_drift(steps->trace, &results->report->drift);
    ARRAY_EACH (period, &results->report->periods)
        print_period(steps->trace, period);
    print_outliers(results, top);
    print_advice(results);
}
