/* mpitrace recover: finishes a job as MPI_Finalize would have, with all ranks in one process or
 * shared among those that a launcher has started. */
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
#include "workers/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

struct choices {
    bool salvage, force;
};

/* What the first worker has found out. */
struct recovery {
    char folder[PATH_MAX], draft_name[NAME_MAX];
    uint32_t size; /* 0 if there is nothing to do */
    size_t journal_count;
    bool may_live, alone_on_node;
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

static void prepare(struct recovery *recovery, struct choices choices, struct error *error)
{
    const char *folder = recovery->folder;
    /* Held until the exit. It only saves work: publishing needs no lock. */
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    recovery->alone_on_node = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
    if (fd >= 0 && !recovery->alone_on_node && errno == EWOULDBLOCK)
        fail(error, "another mpitrace recover is at work in %s", folder);
    if (failed(error) || is_complete(folder) || run_state(folder, error) == RUN_MISSING)
        return;
    SCOPED char *journal_folder = journal_folder_in(folder), *draft_name = new_draft_name();
    snprintf(recovery->draft_name, sizeof recovery->draft_name, "%s", draft_name);
    journal_await_keepers(journal_folder);
    struct journal_ranks ranks = {0};
    journal_list(journal_folder, &ranks, error);
    recovery->may_live = job_may_live(journal_folder, &ranks, folder, choices.force, error);
    bool standalone = false;
    uint32_t size =
        failed(error) ? 0 : job_size(journal_folder, &ranks, folder, &standalone, error);
    /* The keeper of a missing rank may still be waiting for its node's mount. */
    recovery->may_live |= !standalone && ranks.list.count < size;
    recovery->journal_count = ranks.list.count;
    ARRAY_FREE(&ranks.list);
    /* MPI_Finalize or another recover may have ended meanwhile. */
    if (is_complete(folder))
        *error = (struct error){0};
    else if ((recovery->size = size))
        findings_keep(folder, choices.salvage);
}

/* Otherwise a worker that cannot see them would take its ranks for untraced. */
static void check_same_journals(const struct recovery *recovery, struct error *error)
{
    SCOPED char *journal_folder = journal_folder_in(recovery->folder);
    struct journal_ranks ranks = {0};
    journal_folder_refresh(recovery->folder);
    journal_list(journal_folder, &ranks, &(struct error){0});
    if (ranks.list.count < recovery->journal_count)
        fail(error,
             "process %u sees only %zu of the %zu journals in %s; start mpitrace recover on nodes "
             "that share that folder",
             worker_number(), ranks.list.count, recovery->journal_count, recovery->folder);
    ARRAY_FREE(&ranks.list);
}

static bool recover(const struct recovery *recovery, struct choices choices, struct error *error)
{
    if (!is_first_worker())
        check_same_journals(recovery, error);
    if (!workers_agree(error))
        return false;
    SCOPED char *shown_folder = shell_word(recovery->folder);
    struct exchange exchange = exchange_in_blocks(recovery->size);
    bool whole =
        finish(&(struct finishing){.folder = recovery->folder,
                                   .shown_folder = shown_folder,
                                   .draft_name = recovery->draft_name,
                                   .exchange = &exchange,
                                   .salvage = choices.salvage,
                                   .job_may_live = recovery->may_live,
                                   .alone_on_node = recovery->alone_on_node,
                                   .show_progress = is_first_worker() ? progress_show : NULL,
                                   .clear_progress = progress_clear,
                                   .agree = workers_agree});
    if (whole && !recovery->may_live)
        unlink_meeting_link(recovery->folder);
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
                                    .max_operands = 1,
                                    .is_parallel = true};
    char **operands = parse_options(&command, argc, argv);
    /* A limit on file sizes is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    struct error error = {0};
    struct recovery recovery = {0};
    SCOPED char *folder = is_first_worker() ? find_run_folder(operands[0], &error) : NULL;
    if (folder) {
        snprintf(recovery.folder, sizeof recovery.folder, "%s", folder);
        prepare(&recovery, choices, &error);
    }
    if (!workers_agree(&error))
        exit_with(&error);
    workers_share(&recovery, sizeof recovery);
    bool recovered = !recovery.size || recover(&recovery, choices, &error);
    leave_the_word_to_first_worker();
    if (failed(&error))
        exit_with(&error);
    return recovered ? EXIT_SUCCESS : EXIT_FAILURE;
}
