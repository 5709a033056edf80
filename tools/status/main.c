/* mpitrace status: where the ranks of a running or dead job are, and whom they wait for. */
#include "base/safe_text.h"
#include "base/units.h"
#include "report/note_forms.h"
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

static void print_status(const struct job_status *job, const char *folder,
                         const struct text_options *options)
{
    if (!job->size) {
        puts("No rank has got through MPI_Init.");
        return;
    }
    print_text(stdout, job->program);
    printf(", %s rank%s: %s\n\n", format_count(job->size).text, plural(job->size),
           job->running ? "running" : "no longer running; times are up to its last sign of life");
    print_threads(job, options);
    putchar('\n');
    print_verdict(job);
    print_notes(&job->notes, 0);
    if (!job->running)
        print_next_step(folder_has(folder, ARCHIVE_ANCHOR) ? "summary" : "recover", folder);
}

int main(int argc, char **argv)
{
    bool json = false;
    uint64_t max_read_mib = 256;
    struct status_options status = {.stall_ns = NS_PER_SECOND};
    struct text_options text = {0};
    const struct tool_option options[] = {
        {"all", NULL, option_flag, &text.all, "a row for each thread, with all its requests", 'a'},
        {"ranks", "LIST", option_ranks, &text.ranks, "show only these ranks, such as 0-15,64", 0},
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
                   "names a deadlock. It does not disturb the job.",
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
    } else if (job.size && text.ranks.count && text.ranks.items[0].first >= job.size) {
        fail(&error, "--ranks names none of the job's ranks, which are 0-%u", job.size - 1);
    }
    if (failed(&error))
        exit_with(&error);
    if (json) {
        print_status_json(finished ? &(struct job_status){0} : &job,
                          finished      ? "finished"
                          : job.running ? "running"
                                        : "dead",
                          &text.ranks);
    } else if (finished) {
        puts("The job has ended, and its results are complete.");
        print_next_step("summary", folder);
    } else {
        print_status(&job, folder, &text);
    }
    job_free(&job);
    ARRAY_FREE(&text.ranks);
    return close_stdout();
}
