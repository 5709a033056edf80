/* mpitrace status: where the ranks of a running or dead job are, and whom they wait for. */
#include "base/safe_text.h"
#include "base/units.h"
#include "run/folder.h"
#include "run/operand.h"
#include "tools/common/options.h"
#include "tools/common/output.h"
#include "tools/status/report.h"

enum { MIB_BITS = 20 };

static void print_next_step(const char *command, const char *folder)
{
    printf("Next: mpitrace %s ", command);
    print_text(stdout, folder);
    putchar('\n');
}

static void print_finished(const json_t *kept, const char *folder, const struct row_options *rows)
{
    if (kept && (rows->all || rows->ranks.count))
        say("--all and --ranks need the journal, which recover has removed");
    if (kept)
        print_status_text(kept, "has ended, and is recovered");
    else
        puts("The job has ended, and its results are complete.");
    print_next_step("summary", folder);
}

static char *state_text(const struct job_status *job)
{
    if (job->silent)
        return format_text("silent for %s; it is dead, frozen, or cut off from the run folder",
                           format_ns(clock_wall_ns() - job->now_ns).text);
    return copy_text(job->suspended ? "suspended" : job->running ? "running" : "no longer running");
}

static void print_unfinished(const json_t *findings, const struct job_status *job,
                             const char *folder)
{
    if (!job->size) {
        puts("No rank has got through MPI_Init, or no keeper has saved one.");
        return;
    }
    SCOPED char *state = state_text(job);
    print_status_text(findings, state);
    if (!job->running)
        print_next_step(folder_has(folder, ARCHIVE_ANCHOR) ? "summary" : "recover", folder);
}

/* The journal that recover has left may show less from here, or now, than it did to recover. */
static json_t *fullest_findings(const struct job_status *job, json_t *kept,
                                const struct row_options *rows)
{
    json_t *fresh = findings_of(job, rows);
    if (!kept || job->running || rows->all || rows->ranks.count ||
        !findings_are_fuller(kept, fresh))
        return fresh;
    json_decref(fresh);
    return json_incref(kept);
}

int main(int argc, char **argv)
{
    bool json = false;
    uint64_t max_read_mib = 256;
    struct status_options status = {.stall_ns = USUAL_STALL_NS};
    struct row_options rows = {0};
    const struct tool_option options[] = {
        {"all", NULL, option_flag, &rows.all, "a row for each thread, with all its requests", 'a'},
        {"ranks", "LIST", option_ranks, &rows.ranks, "show only these ranks, such as 0-15,64", 0},
        {"stall", "TIME", option_time, &status.stall_ns,
         "how long a running job's call must last to count as waiting (default 1s)", 0},
        {"max-read", "MIB", option_count, &max_read_mib,
         "the most journal to read for counting messages (default 256; 0 for all)", 0},
        {"json", NULL, option_flag, &json, "print JSON", 0},
        {0}};
    const struct command command = {
        .name = "status",
        .operands = "[FOLDER]",
        .purpose = "Shows where each rank of a running or dead job is and whom it waits for, and\n"
                   "names a deadlock or the cause of death. It does not disturb the job.",
        .epilogue = RUN_FOLDER_HELP,
        .options = options,
        .max_operands = 1};
    char **operands = parse_options(&command, argc, argv);
    if (status.stall_ns < NS_PER_SECOND / 1000)
        usage_error(&command, "--stall must be at least 1ms");
    status.max_read_bytes = !max_read_mib || max_read_mib > UINT64_MAX >> MIB_BITS
                                ? UINT64_MAX
                                : max_read_mib << MIB_BITS;
    struct error error = {0};
    SCOPED char *folder = find_run_folder(operands[0], &error);
    if (!folder)
        exit_with(&error);
    SCOPED char *journal_folder = journal_folder_in(folder);
    struct job_status job;
    job_examine(&job, journal_folder, status, &error);
    /* Asked afterwards, since the job may have finished meanwhile. */
    struct error missing = {0};
    bool finished = run_state(folder, &missing) != RUN_UNFINISHED;
    if (finished) {
        error = missing;
    } else if (job.size && rows.ranks.count && rows.ranks.items[0].first >= job.size) {
        fail(&error, "--ranks names none of the job's ranks, which are 0-%u", job.size - 1);
    }
    if (failed(&error))
        exit_with(&error);
    json_t *kept = findings_read(folder);
    json_t *findings = finished ? json_incref(kept) : fullest_findings(&job, kept, &rows);
    if (json)
        print_status_json(findings, finished ? &(struct job_status){0} : &job,
                          finished      ? "finished"
                          : job.running ? "running"
                          : job.silent  ? "silent"
                                        : "dead",
                          &rows.ranks);
    else if (finished)
        print_finished(findings, folder, &rows);
    else
        print_unfinished(findings, &job, folder);
    json_decref(findings);
    json_decref(kept);
    job_free(&job);
    ARRAY_FREE(&rows.ranks);
    return close_stdout();
}
