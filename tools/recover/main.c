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

struct choices {
    bool salvage, force;
};

/* Refuses a job that is alive, unless it is forced. Returns whether any rank may be. */
static bool job_may_live(const char *journal_folder, const struct journal_ranks *ranks,
                         const char *folder, bool force, struct error *error)
{
    bool may_live = false;
    for (size_t i = 0; i < ranks->list.count && !failed(error); i++) {
        uint32_t rank = ranks->list.items[i];
        struct rank_life life = journal_life(journal_folder, rank);
        progress_show("checking journals", i, ranks->list.count);
        may_live |= life.liveness != RANK_DEAD;
        if (life.liveness == RANK_ALIVE && !force)
            fail(error,
                 "the job in %s is %s (rank %u), so its files are left alone; see mpitrace status, "
                 "or give --force for the results so far",
                 folder, life.stopped ? "suspended" : "still running", rank);
    }
    progress_clear();
    return may_live;
}

/* Returns 0 with the reason in *error. */
static uint32_t job_size(const char *journal_folder, const struct journal_ranks *ranks,
                         const char *folder, bool *standalone, struct error *error)
{
    struct error unreadable = {0};
    uint32_t size = 0;
    for (size_t i = 0; i < ranks->list.count && !size; i++) {
        struct error own = {0};
        struct journal *journal = journal_open(journal_folder, ranks->list.items[i], &own);
        size = journal ? journal->definitions.process.world_size : 0;
        *standalone = journal && journal->definitions.process.standalone;
        journal_close(journal);
        fail(&unreadable, "%s", own.text);
    }
    if (!size && failed(&unreadable))
        fail(error, "%s", unreadable.text);
    else if (!size)
        fail(error,
             "%s holds no journal: no rank has got through MPI_Init, or no keeper has saved one",
             folder);
    else
        journal_check_job(folder, ranks, size, error);
    return failed(error) ? 0 : size;
}

static bool is_complete(const char *folder)
{
    journal_folder_refresh(folder);
    if (run_state(folder, &(struct error){0}) != RUN_FINISHED)
        return false;
    remove_finishing_leftovers(folder);
    say("%s is complete already; next: mpitrace summary", folder);
    return true;
}

static bool recover(const char *folder, struct choices choices, struct error *error)
{
    /* Held until the exit. It only saves work: publishing needs no lock. */
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool alone_on_node = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
    if (fd >= 0 && !alone_on_node && errno == EWOULDBLOCK)
        return fail(error, "another mpitrace recover is at work in %s", folder);
    if (is_complete(folder))
        return true;
    if (run_state(folder, error) == RUN_MISSING)
        return false;
    SCOPED char *journal_folder = journal_folder_in(folder), *shown_folder = shell_word(folder);
    journal_await_keepers(journal_folder);
    struct journal_ranks ranks = {0};
    journal_list(journal_folder, &ranks, error);
    bool may_live = job_may_live(journal_folder, &ranks, folder, choices.force, error);
    bool standalone = false;
    uint32_t size =
        failed(error) ? 0 : job_size(journal_folder, &ranks, folder, &standalone, error);
    /* The keeper of a missing rank may still be waiting for its node's mount. */
    may_live |= !standalone && ranks.list.count < size;
    ARRAY_FREE(&ranks.list);
    /* MPI_Finalize or another recover may have ended meanwhile. */
    if (is_complete(folder)) {
        *error = (struct error){0};
        return true;
    }
    if (size)
        findings_keep(folder, choices.salvage);
    struct exchange exchange = exchange_in_process(size);
    bool whole = size && finish(&(struct finishing){.folder = folder,
                                                    .shown_folder = shown_folder,
                                                    .exchange = &exchange,
                                                    .salvage = choices.salvage,
                                                    .job_may_live = may_live,
                                                    .alone_on_node = alone_on_node,
                                                    .show_progress = progress_show,
                                                    .clear_progress = progress_clear});
    if (whole && !may_live)
        unlink_meeting_link(folder);
    return whole;
}

int main(int argc, char **argv)
{
    struct choices choices = {0};
    const struct tool_option options[] = {
        {.name = "salvage",
         .parse = option_flag,
         .target = &choices.salvage,
         .help = "leave out ranks whose journal is damaged, in place of refusing"},
        {.name = "force",
         .parse = option_flag,
         .target = &choices.force,
         .help = "go ahead although the job seems to be alive; the journal is kept"},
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
    bool recovered = folder && recover(folder, choices, &error);
    if (failed(&error))
        exit_with(&error);
    return recovered ? EXIT_SUCCESS : EXIT_FAILURE;
}
