/* mpitrace recover: finishes a job as MPI_Finalize would have, with all ranks in one process. */
#include "base/safe_text.h"
#include "finish/finish.h"
#include "hang/findings.h"
#include "journal/read/reader.h"
#include "report/progress.h"
#include "run/folder.h"
#include "run/links.h"
#include "run/operand.h"
#include "tools/common/options.h"
#include "tools/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

/* Returns the job's size, or 0 with the reason in *error. */
static uint32_t size_of_dead_job(const char *journal_folder, const char *folder,
                                 struct error *error)
{
    struct journal_ranks ranks = {0};
    struct error unreadable = {0};
    uint32_t size = 0;
    journal_list(journal_folder, &ranks, error);
    for (size_t i = 0; i < ranks.list.count && !failed(error); i++) {
        uint32_t rank = ranks.list.items[i];
        struct error own = {0};
        struct journal *journal = journal_open(journal_folder, rank, &own);
        progress_show("checking journals", i, ranks.list.count);
        if (journal_is_alive(journal_folder, rank))
            fail(error,
                 "the job in %s is still running (rank %u), so its files are left alone; see "
                 "mpitrace status",
                 folder, rank);
        else if (journal && journal->alive)
            fail(error,
                 "the job in %s is still running on %s, or ended less than %d s ago, so its files "
                 "are left alone; see mpitrace status",
                 folder, journal->definitions.process.host, 3 * HEARTBEAT_SECONDS);
        if (!journal)
            fail(&unreadable, "%s", own.text);
        else if (!size)
            size = journal->definitions.process.world_size;
        journal_close(journal);
    }
    progress_clear();
    if (!size && failed(&unreadable))
        fail(error, "%s", unreadable.text);
    else if (!size)
        fail(error, "%s holds no journal: no rank has got through MPI_Init", folder);
    else
        journal_check_job(folder, &ranks, size, error);
    ARRAY_FREE(&ranks.list);
    return failed(error) ? 0 : size;
}

static bool recover(const char *folder, bool salvage, struct error *error)
{
    /* Held until the exit. Where the file system has no such locks, it goes without. */
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "another mpitrace recover is at work in %s", folder);
    enum run_state state = run_state(folder, error);
    if (state == RUN_MISSING)
        return false;
    if (state == RUN_FINISHED) {
        journal_remove_retired_folder(folder);
        say("%s is complete already; next: mpitrace summary", folder);
        return true;
    }
    SCOPED char *journal_folder = journal_folder_in(folder);
    struct exchange exchange = exchange_in_process(size_of_dead_job(journal_folder, folder, error));
    if (exchange.size)
        findings_keep(folder, salvage);
    SCOPED char *shown_folder = shell_word(folder);
    bool whole = exchange.size && finish(&(struct finishing){.folder = folder,
                                                             .shown_folder = shown_folder,
                                                             .exchange = &exchange,
                                                             .salvage = salvage,
                                                             .show_progress = progress_show,
                                                             .clear_progress = progress_clear});
    if (whole)
        unlink_meeting_link(folder);
    return whole;
}

int main(int argc, char **argv)
{
    bool salvage = false;
    const struct tool_option options[] = {
        {.name = "salvage",
         .parse = option_flag,
         .target = &salvage,
         .help = "leave out ranks whose journal is damaged, in place of refusing"},
        {0}};
    const struct command command = {.name = "recover",
                                    .operands = "[FOLDER]",
                                    .purpose = "Makes the archive and the profiles from what a "
                                               "killed, crashed or standalone job left.",
                                    .epilogue = RUN_FOLDER_HELP,
                                    .options = options,
                                    .max_operands = 1};
    char **operands = parse_options(&command, argc, argv);
    /* A limit on file sizes is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    struct error error = {0};
    SCOPED char *folder = find_run_folder(operands[0], &error);
    bool recovered = folder && recover(folder, salvage, &error);
    if (failed(&error))
        exit_with(&error);
    return recovered ? EXIT_SUCCESS : EXIT_FAILURE;
}
