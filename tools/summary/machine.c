/* What the ranks got from their machines. */
#include "machine/findings.h"
#include "report/note_forms.h"
#include "tools/summary/tables.h"

#include <math.h>

void note_machine_of(struct notes *notes, const struct summary *summary)
{
    hosted_ranks ranks = {0};
    ARRAY_EACH (rank, &summary->ranks)
        *ARRAY_PUSH(&ranks) = (struct rank_on_host){rank->figures.rank, rank->figures.host ?: "",
                                                    &rank->figures.usage};
    note_machine(notes, &ranks);
    ARRAY_FREE(&ranks);
}

json_t *machine_notes_json(const struct summary *summary)
{
    struct notes notes = {0};
    note_machine_of(&notes, summary);
    json_t *texts = json_notes(&notes);
    notes_free(&notes);
    return texts;
}

void print_machine_totals(const struct summary *summary)
{
    struct rank_usage sum = {0};
    ARRAY_EACH (rank, &summary->ranks) {
        sum.measured_ns += rank->figures.usage.measured_ns;
        sum.cpu_ns += rank->figures.usage.cpu_ns;
        RAISE(sum.peak_bytes, rank->figures.usage.peak_bytes);
    }
    bool several = summary->ranks.count > 1;
    if (sum.measured_ns)
        printf("CPU       %s of a core%s; peak memory %s%s\n",
               format_percent(ratio(sum.cpu_ns, sum.measured_ns)).text,
               several ? " for the average rank" : "", format_bytes(sum.peak_bytes).text,
               several ? " on the largest" : "");
}

static void add_usage(struct table *table, const struct rank_usage *usage)
{
    bool is_measured = usage->measured_ns, has_threads = is_measured && usage->mpi_threads;
    SCOPED char *cores = cores_format(&usage->cores, SIZE_MAX);
    table_text(table, *cores ? cores : NULL);
    table_real(table, is_measured ? in_seconds(usage->measured_ns) : NAN);
    table_real(table, is_measured ? in_seconds(usage->cpu_ns) : NAN);
    table_real(table, has_threads ? in_seconds(usage->descheduled_ns) : NAN);
    table_integer_if(table, has_threads, usage->preemptions);
    table_integer_if(table, has_threads, usage->mpi_threads + usage->workers);
    table_real(table, usage_busy_share(usage));
    table_integer_if(table, has_threads, usage->workers);
    table_real(table, usage_worker_busy_share(usage));
    table_integer_if(table, usage->peak_bytes, usage->peak_bytes);
    table_integer(table, usage->lost_samples);
    table_real(table, in_seconds(usage->unfollowed_ns));
}

struct table machine_table(const struct summary *summary)
{
    static const struct column columns[] = {
        {"Rank", "rank", COLUMN_ID, false},
        {"Host", "host", COLUMN_TEXT, false},
        {"Cores", "cores", COLUMN_TEXT, false},
        {"Measured", "measured_s", COLUMN_SECONDS, false},
        {"CPU", "cpu_s", COLUMN_SECONDS, false},
        {"Descheduled", "descheduled_s", COLUMN_SECONDS, false},
        {"Preemptions", "preemptions", COLUMN_COUNT, false},
        {"Threads", "threads", COLUMN_COUNT, false},
        {"Busy", "busy_share", COLUMN_PERCENT, false},
        {NULL, "workers", COLUMN_COUNT, false},
        {NULL, "worker_busy_share", COLUMN_PERCENT, false},
        {"Peak memory", "peak_bytes", COLUMN_BYTES, false},
        {NULL, "lost_samples", COLUMN_COUNT, false},
        {NULL, "unfollowed_s", COLUMN_SECONDS, false},
        {0},
    };
    struct table table = {.columns = columns};
    ARRAY_EACH (rank, &summary->ranks) {
        if (!rank->figures.usage.measured_ns && !rank->figures.usage.peak_bytes)
            continue;
        table_integer(&table, rank->figures.rank);
        table_text(&table, rank->figures.host);
        add_usage(&table, &rank->figures.usage);
    }
    return table;
}
