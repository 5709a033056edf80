/* The phases of finishing. Each is a step on one rank's data, and a round of the exchange. */
#include "finish/names/numbering.h"
#include "finish/names/references.h"
#include "finish/otf2/archive.h"
#include "finish/pairing/pairing.h"
#include "finish/publishing/drafts.h"
#include "finish/publishing/publication.h"
#include "finish/reports.h"
#include "finish/survey/kept_steps.h"

/* The survey and the references share one opening of the journal. */
static void read_journal(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    if (job->rounds.flags & JOB_JOURNAL_FROZEN) {
        char *frozen_folder = journal_folder_in(job->draft_folder);
        free(job->journal_folder);
        job->journal_folder = frozen_folder;
    }
    struct journal *journal = survey_rank(rank);
    if (journal && journal->definitions.steps.only_slow && !journal->kept_steps) {
        send_verdicts(rank, journal);
    } else {
        references_start(rank, journal);
        pairing_start(rank);
    }
    journal_close(journal);
    survey_forget_comms(rank->survey);
    if (rank->references)
        references_add_comms(rank);
}

static void read_kept_steps(struct finishing_rank *rank)
{
    if (rank->references)
        return;
    keep_set_up_if_alone(rank);
    read_journal(rank);
}

static void take_answers_and_send_digests(struct finishing_rank *rank)
{
    take_answers(rank);
    send_digests(rank);
}

static void write_and_flush_events(struct finishing_rank *rank)
{
    note_missing_arrows(rank);
    write_events(rank);
    begin_to_sync_events(rank);
}

static const struct finishing_phase {
    enum phase_kind kind;
    enum { ALWAYS, FOR_ARCHIVE, FOR_SLOW_STEPS } need;
    void (*step)(struct finishing_rank *rank);
    void (*receive)(struct finishing_rank *rank, uint32_t from, struct cursor *message);
    const char *activity;
} phases[] = {
    {ON_RANK_ZERO, ALWAYS, prepare_folder, NULL, NULL},
    {ON_EVERY_RANK, ALWAYS, read_journal, receive_reports, "reading journals"},
    {UP_THE_TREE, FOR_SLOW_STEPS, pass_reports_up, receive_reports, NULL},
    {ON_RANK_ZERO, FOR_SLOW_STEPS, choose_steps, NULL, NULL},
    {DOWN_THE_TREE, FOR_SLOW_STEPS, pass_kept_steps_down, receive_kept_steps, NULL},
    {ON_EVERY_RANK, FOR_SLOW_STEPS, read_kept_steps, NULL, "reading the slow steps"},
    {UP_THE_TREE, ALWAYS, send_entries_up, receive_entries, NULL},
    {ON_RANK_ZERO, ALWAYS, answer_entries, NULL, NULL},
    {DOWN_THE_TREE, ALWAYS, send_answers_down, receive_answers, NULL},
    {ON_EVERY_RANK, ALWAYS, take_answers_and_send_digests, receive_digests, NULL},
    {ON_EVERY_RANK, FOR_ARCHIVE, send_runs, receive_runs, "pairing messages"},
    {ON_EVERY_RANK, FOR_ARCHIVE, pair_messages, NULL, NULL},
    {ON_EVERY_RANK, ALWAYS, write_and_flush_events, receive_reports, "writing events"},
    {ON_EVERY_RANK, FOR_ARCHIVE, sync_events, receive_reports, "syncing events"},
    {UP_THE_TREE, ALWAYS, pass_reports_up, receive_reports, NULL},
    {ON_RANK_ZERO, ALWAYS, complete_archive, NULL, NULL},
    {ON_EVERY_RANK, ALWAYS, send_profile, receive_reports, NULL},
    {UP_THE_TREE, ALWAYS, pass_reports_up, receive_reports, NULL},
    {ON_RANK_ZERO, ALWAYS, complete_profile, NULL, NULL},
    {ON_RANK_ZERO, ALWAYS, publish, NULL, NULL},
    {ON_EVERY_RANK, ALWAYS, remove_journal, NULL, NULL},
    {ON_EVERY_RANK, ALWAYS, remove_files_of_node, NULL, NULL},
};

struct job_in_phase {
    struct finishing_job job;
    const struct finishing_phase *phase;
};

static bool is_needed(const struct finishing_phase *phase, uint32_t flags)
{
    return phase->need == FOR_ARCHIVE      ? !(flags & JOB_NO_ARCHIVE)
           : phase->need == FOR_SLOW_STEPS ? flags & JOB_SLOW_STEPS
                                           : true;
}

static void run_task(void *argument)
{
    const struct round_task *task = argument;
    struct job_in_phase *self = task->context;
    struct finishing_rank *rank =
        &self->job.ranks[task->rank - self->job.rounds.exchange->first_rank];
    if (task->message)
        self->phase->receive(rank, task->from, task->message);
    else
        self->phase->step(rank);
    if (failed(&rank->error))
        self->job.rounds.own_flags |= JOB_NO_ARCHIVE;
}

static void free_job(struct finishing_job *job)
{
    for (uint32_t i = 0; i < job->rounds.exchange->rank_count; i++) {
        ARRAY_FREE(&job->ranks[i].kept_steps);
        survey_free(job->ranks[i].survey);
        references_free(&job->ranks[i]);
        pairing_free(job->ranks[i].pairing);
        free((void *)job->ranks[i].written);
    }
    scratch_close(&job->scratch);
    buffer_free(&job->reports);
    notes_free(&job->notes);
    step_ballot_free(job->ballot);
    numbering_free(job->numbering);
    location_table_free(job->locations);
    free(job->publication);
    free(job->ranks);
    free(job->journal_folder);
    free(job->draft_folder);
}

bool finish(const struct finishing *finishing)
{
    struct exchange *exchange = finishing->exchange;
    struct job_in_phase self = {
        .job = {.finishing = finishing,
                .rounds = {.exchange = exchange,
                           .purpose = "finishing",
                           .show_progress = finishing->show_progress},
                .size = exchange->size,
                .journal_folder = journal_folder_in(finishing->folder),
                .draft_folder = draft_folder_for(finishing),
                .ranks = allocate(exchange->rank_count, sizeof(struct finishing_rank))}};
    struct finishing_job *job = &self.job;
    job->scratch = (struct scratch){job->draft_folder, -1, 0};
    for (uint32_t i = 0; i < exchange->rank_count; i++)
        job->ranks[i] = (struct finishing_rank){.job = job, .rank = exchange->first_rank + i};
    for (self.phase = phases; self.phase < phases + COUNT_OF(phases); self.phase++)
        if (is_needed(self.phase, job->rounds.flags))
            rounds_run_phase(&job->rounds, self.phase->kind, self.phase->activity, run_task, &self);
    if (finishing->clear_progress)
        finishing->clear_progress();
    if (finishing->agree)
        finishing->agree(&job->rounds.breakdown);
    bool whole = (has_rank_zero(job) || !finishing->agree) && clean_up_and_tell_user(job);
    free_job(job);
    return whole;
}

void remove_finishing_leftovers(const char *folder)
{
    journal_remove_retired_folder(folder);
    remove_all_drafts(folder);
}
