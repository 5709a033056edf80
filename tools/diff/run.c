#include "tools/diff/run.h"

#include "run/operand.h"
#include "summary/input.h"
#include "tools/trace/archive_source.h"
#include "tools/trace/input.h"
#include "tools/trace/labels.h"

#include <math.h>

bool run_open(struct compared_run *run, const struct run_part *part, struct error *error)
{
    return part_is_set(part) || operand_kind(run->operand) == OPERAND_ARCHIVE
               ? archive_source_open(&run->source, run->operand, part, error)
               : source_open(&run->source, (char *[]){(char *)run->operand, NULL}, error);
}

void run_add_up(struct compared_run *run)
{
    double elapsed_ns = 0, computing_ns = 0, useful_ns = 0, most_useful_ns = 0;
    ARRAY_EACH (rank, &run->summary.ranks) {
        double threads = rank->figures.concurrent_threads ?: 1;
        double outside_ns = fdim((double)rank->run_ns, (double)rank->run_mpi_ns);
        RAISE(elapsed_ns, (double)rank->run_ns / threads);
        computing_ns += rank->run_ns ? outside_ns : NAN;
        useful_ns += outside_ns / threads;
        RAISE(most_useful_ns, outside_ns / threads);
    }
    double balance =
        isnan(computing_ns) ? NAN : useful_ns / (double)run->summary.ranks.count / most_useful_ns;
    run->figures = (struct run_figures){elapsed_ns ? in_seconds(elapsed_ns) : NAN,
                                        in_seconds(computing_ns),
                                        NAN,
                                        balance * most_useful_ns / elapsed_ns,
                                        balance,
                                        most_useful_ns / elapsed_ns};
}

struct waiting_job {
    struct compared_run *run;
    struct run_figures figures;
    struct selection selection;
    struct names *cause_keys;
};

/* A function stays the same cause when its lines move. */
static void add_cause(struct waiting_job *job, const struct trace *trace, const struct cause *cause)
{
    const struct activity *what = &cause->cost.what;
    SCOPED char *label = activity_label(trace, what);
    const char *function =
        what->kind == ACTIVITY_FUNCTION ? activity_site(trace, what)->function : "";
    uint32_t number = names_add_text(job->cause_keys, *function ? function : label);
    while (job->run->causes.count <= number)
        (void)ARRAY_PUSH(&job->run->causes);
    struct run_cause *row = &job->run->causes.items[number];
    row->ns += cause->cost.ns;
    if (row->label)
        return;
    row->label = copy_text(label);
    row->ranks = ranks_label(&cause->ranks, cause->cost.ns);
}

/* Waiting in a part of the run cannot be held against a whole profile. */
static bool is_whole(const struct trace *trace, struct error *error)
{
    ARRAY_EACH (thread, &trace->threads)
        if (thread->dropped_calls || (!thread->number && !thread_was_traced(thread)))
            return fail(error, "its trace lacks some ranks or calls");
    return !trace->has_only_slow_steps || fail(error, "its trace holds only the slow steps");
}

static void analyse(struct trace *trace, void *context, struct error *error)
{
    struct waiting_job *job = context;
    struct analysis *analysis =
        is_whole(trace, error)
            ? analyse_selection(
                  trace, &(struct analysis_options){job->selection, .max_waits = USUAL_MAX_WAITS},
                  error)
            : NULL;
    if (!analysis)
        return;
    struct wait_report *report = wait_report_make(analysis);
    analysis_free(analysis);
    job->figures.waiting = in_seconds(report->total.wait_ns);
    job->figures.parallel_efficiency = report->parallel_efficiency;
    job->figures.load_balance = report->load_balance;
    job->figures.communication_efficiency = report->communication_efficiency;
    ARRAY_EACH (cause, &report->causes.list)
        add_cause(job, trace, cause);
    wait_report_free(report);
}

void runs_add_waiting(struct compared_run *runs, size_t count, const struct run_part *part,
                      const struct grouping *grouping, struct notes *notes)
{
    struct waiting_job jobs[MOST_RUNS];
    struct names cause_keys = {0};
    struct error error = {0};
    size_t i = 0;
    for (; i < count && !failed(&error); i++) {
        jobs[i] = (struct waiting_job){&runs[i], runs[i].figures, *part->selection, &cause_keys};
        struct run_part own = *part;
        own.selection = &jobs[i].selection;
        if (operand_kind(runs[i].operand) == OPERAND_OTHER)
            fail(&error, "it has no trace");
        else
            try_work_on_trace(runs[i].operand, grouping, &own, analyse, &jobs[i], &error);
    }
    if (failed(&error))
        notes_add(notes, NOTE(NOTE_WAITING_NOT_COMPARED, runs[i - 1].letter, error.text));
    for (i = 0; i < count && !failed(&error); i++)
        runs[i].figures = jobs[i].figures;
    names_free(&cause_keys);
}

void run_close(struct compared_run *run)
{
    ARRAY_EACH (cause, &run->causes) {
        free(cause->label);
        free(cause->ranks);
    }
    ARRAY_FREE(&run->causes);
    summary_free(&run->summary);
    source_close(&run->source);
}
