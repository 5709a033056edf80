/* The phases of finishing. Each is a step on one rank's data and then an exchange. */
#include "base/archive_names.h"
#include "base/files.h"
#include "finish/root.h"

enum phase_kind { ON_EVERY_RANK, ON_RANK_ZERO, UP_THE_TREE, DOWN_THE_TREE };

/* All pairing is over by now, and its scratch file makes room for the events. */
static void write_with_room(struct rank_work *rank)
{
    scratch_close(&rank->job->scratch);
    write_events(rank);
}

static void take_answers_and_send_digests(struct rank_work *rank)
{
    take_answers(rank);
    send_digests(rank);
}

static const struct phase {
    enum phase_kind kind;
    bool for_archive; /* left out once there can be none */
    void (*step)(struct rank_work *rank);
    void (*receive)(struct rank_work *rank, uint32_t from, struct cursor *message);
    const char *activity;
} phases[] = {
    {ON_RANK_ZERO, false, prepare_folder, NULL, NULL},
    {ON_EVERY_RANK, false, survey, NULL, "reading journals"},
    {UP_THE_TREE, false, send_entries_up, receive_entries, NULL},
    {ON_RANK_ZERO, false, answer_entries, NULL, NULL},
    {DOWN_THE_TREE, false, send_answers_down, receive_answers, NULL},
    {ON_EVERY_RANK, false, take_answers_and_send_digests, receive_digests, NULL},
    {ON_EVERY_RANK, true, send_runs, receive_runs, "pairing messages"},
    {ON_EVERY_RANK, true, pair_messages, NULL, NULL},
    {ON_EVERY_RANK, true, write_with_room, NULL, "writing events"},
    {ON_EVERY_RANK, false, send_locations, receive_locations, NULL},
    {ON_RANK_ZERO, false, publish_archive, NULL, NULL},
    {ON_EVERY_RANK, false, send_profile, receive_profile, NULL},
    {ON_RANK_ZERO, false, publish_profile, NULL, NULL},
    {ON_EVERY_RANK, false, remove_journal, NULL, NULL},
};

struct round {
    struct job_work *job;
    const struct phase *phase;
};

struct task {
    const struct phase *phase;
    struct rank_work *rank;
    uint32_t from;
    struct cursor *message; /* NULL for the step */
};

static void do_task(void *context)
{
    struct task *task = context;
    if (task->message)
        task->phase->receive(task->rank, task->from, task->message);
    else
        task->phase->step(task->rank);
}

/* A rank that fails goes on to the end of every round, so that no other waits for it in vain. */
static void run_task(struct task task)
{
    struct job_work *job = task.rank->job;
    if (job->own_flags & JOB_BROKEN)
        return;
    if (!with_memory(do_task, &task)) {
        task.rank->error.text[0] = '\0';
        fail(&task.rank->error, "rank %u ran out of memory while finishing", task.rank->rank);
        job->own_flags |= JOB_BROKEN;
    }
    if (failed(&task.rank->error))
        job->own_flags |= JOB_NO_ARCHIVE;
}

static void receive(void *context, uint32_t from, uint32_t to, struct cursor *message)
{
    const struct round *round = context;
    run_task((struct task){round->phase,
                           &round->job->ranks[to - round->job->finishing->exchange->first_rank],
                           from, message});
}

static void run_round(struct job_work *job, const struct phase *phase)
{
    const struct finishing *finishing = job->finishing;
    struct exchange *exchange = finishing->exchange;
    if (job->flags & JOB_BROKEN || (phase->for_archive && job->flags & JOB_NO_ARCHIVE))
        return;
    struct round round = {job, phase};
    exchange->receive = receive;
    exchange->context = &round;
    uint32_t count = phase->kind == ON_RANK_ZERO ? job->root != NULL : exchange->rank_count;
    for (uint32_t i = 0; i < count; i++) {
        if (phase->activity && finishing->show_progress)
            finishing->show_progress(phase->activity, i, count);
        run_task((struct task){phase, &job->ranks[i], 0, NULL});
    }
    job->flags |= exchange->end_round(exchange, job->own_flags);
    exchange->context = NULL;
}

static void run_phase(struct job_work *job, const struct phase *phase)
{
    if (phase->kind == UP_THE_TREE)
        for (job->stride = 1; job->stride < job->size; job->stride *= TREE_RADIX)
            run_round(job, phase);
    else if (phase->kind == DOWN_THE_TREE)
        while ((job->stride /= TREE_RADIX))
            run_round(job, phase);
    else
        run_round(job, phase);
}

bool finish(const struct finishing *finishing)
{
    const struct exchange *exchange = finishing->exchange;
    struct job_work job = {.finishing = finishing,
                           .size = exchange->size,
                           .journal_folder = format_text("%s/" JOURNAL_FOLDER, finishing->folder),
                           .draft_folder = format_text("%s/" DRAFT_FOLDER, finishing->folder),
                           .ranks = allocate(exchange->rank_count, sizeof *job.ranks)};
    job.scratch = (struct scratch){job.draft_folder, -1, 0};
    if (exchange->first_rank == 0) {
        job.root = allocate(1, sizeof *job.root);
        job.root->ranks = allocate(job.size, sizeof *job.root->ranks);
    }
    for (uint32_t i = 0; i < exchange->rank_count; i++)
        rank_start(&job.ranks[i], &job, exchange->first_rank + i);
    for (size_t i = 0; i < COUNT_OF(phases); i++)
        run_phase(&job, &phases[i]);
    if (finishing->clear_progress)
        finishing->clear_progress();
    if (job.flags & JOB_BROKEN) {
        if (job.root)
            remove_tree(job.draft_folder);
        tell_of_breakdown(&job);
    } else if (job.root) {
        remove_spent_journal(finishing->folder);
        tell_user(&job);
    }
    scratch_close(&job.scratch);
    for (uint32_t i = 0; i < exchange->rank_count; i++)
        rank_free(&job.ranks[i]);
    root_free(job.root);
    free(job.ranks);
    free(job.journal_folder);
    free(job.draft_folder);
    return !(job.flags & (JOB_BROKEN | JOB_NO_ARCHIVE | JOB_NO_PROFILE));
}
