/* The verdict in words: a mistake, a deadlock, a dead rank, a slow one, or nothing wrong. */
#include "base/units.h"
#include "hang/words.h"

enum { SHOWN_CYCLES = 2, SHOWN_STEPS = 5, SHOWN_MISTAKES = 2 };

#define ADD_LINE(lines, ...) add_line(lines, format_text(__VA_ARGS__))

/* Takes over the text. */
static void add_line(json_t *lines, char *text)
{
    json_array_append_new(lines, json_text(text));
    free(text);
}

/* Adds nothing for no ranks, and returns whether there were any. */
static bool add_ranks(json_t *lines, const char *before, const rank_list *ranks, const char *after)
{
    if (ranks->count)
        ADD_LINE(lines, "%s%s%s", before, format_ranks(ranks, NAMED_RANGES).text, after);
    return ranks->count;
}

static void add_more(json_t *lines, size_t count, size_t shown, const char *what)
{
    if (count > shown)
        ADD_LINE(lines, "... and %s more such %s%s", format_count((int64_t)(count - shown)).text,
                 what, plural(count - shown));
}

static void add_mistakes(json_t *lines, const struct job_status *job)
{
    for (size_t i = job->ending.cause == CAUSE_MISMATCH;
         i < job->mismatches.count && i < SHOWN_MISTAKES; i++) {
        SCOPED char *text = mismatch_text(job, &job->mismatches.items[i]);
        ADD_LINE(lines, "Mismatched collectives: %s.", text);
    }
    add_more(lines, job->mismatches.count, SHOWN_MISTAKES, "place");
    for (size_t i = 0; i < job->strays.count && i < SHOWN_MISTAKES; i++) {
        SCOPED char *text = stray_message_text(job, &job->strays.items[i]);
        if (&job->strays.items[i] != job->ending.stray)
            ADD_LINE(lines, "Tags differ: %s.", text);
    }
    add_more(lines, job->strays.count, SHOWN_MISTAKES, "receive");
}

static const struct thread_status *thread_waiting_for(const struct job_status *job, uint32_t rank,
                                                      uint32_t other)
{
    ARRAY_EACH (thread, &job->ranks[rank].threads)
        ARRAY_EACH (wait, &thread->waits)
            if (wait->fatal && rank_list_contains(&job->awaited_sets.items[wait->set].ranks, other))
                return thread;
    return job->ranks[rank].threads.items;
}

static void add_cycle(json_t *lines, const struct job_status *job, const struct cycle *cycle,
                      const char *heading)
{
    ADD_LINE(lines, "%s of %s:", heading, format_ranks(&cycle->ranks, NAMED_RANGES).text);
    size_t count = cycle->circle.count;
    for (size_t i = 0; i < count; i++) {
        if (i == SHOWN_STEPS - 2 && count > SHOWN_STEPS) {
            ADD_LINE(lines, "  ... %s more ...", format_count((int64_t)(count - i - 1)).text);
            i = count - 1;
        }
        uint32_t rank = cycle->circle.items[i], next = cycle->circle.items[(i + 1) % count];
        const struct thread_status *thread = thread_waiting_for(job, rank, next);
        SCOPED char *call = call_text(job, thread->function, thread->site);
        ADD_LINE(lines, "  rank %u in %s waits for rank %u", rank, call, next);
    }
}

static void add_cycles(json_t *lines, const struct job_status *job, const struct cycles *cycles,
                       const char *heading)
{
    for (size_t i = 0; i < cycles->list.count && i < SHOWN_CYCLES; i++)
        add_cycle(lines, job, &cycles->list.items[i], heading);
    add_more(lines, cycles->list.count, SHOWN_CYCLES, "cycle");
}

/* Only a rank that is known to be running can go on. */
static const char *outlook_of(const struct job_status *job, const rank_list *ranks)
{
    bool all_run = true, all_stopped = true;
    EACH_RANK_IN (rank, ranks) {
        all_run &= job->ranks[rank].alive && !job->ranks[rank].stopped;
        all_stopped &= job->ranks[rank].stopped;
    }
    return all_run       ? ", which can still go on."
           : all_stopped ? ", which a signal has stopped."
                         : ".";
}

static void add_without_deadlock(json_t *lines, const struct job_status *job)
{
    const struct hang_verdict *verdict = &job->verdict;
    if (!add_ranks(lines, "No deadlock can be seen, but neither can the calls of ",
                   &verdict->hidden, ".") &&
        !add_ranks(lines, "No deadlock can be seen, but neither can all messages of ",
                   &verdict->uncounted, "."))
        ADD_LINE(lines, "No deadlock was found.");
    if (!add_ranks(lines, job->running ? "The waiting leads to " : "The waiting led to ",
                   &verdict->laggards, outlook_of(job, &verdict->laggards)) &&
        verdict->some_wait)
        ADD_LINE(lines, "The ranks that wait do so for each other, but a polling loop may yet do "
                        "something else.");
}

json_t *verdict_lines(const struct job_status *job)
{
    static const char *const proof_gaps[] = {
        [GAP_UNSEEN_THREAD] =
            "under MPI_THREAD_MULTIPLE, a thread that has made no MPI call yet could end it",
        [GAP_UNKNOWN_MESSAGES] =
            "it is unknown what was sent and received before, so a long transfer may be under way",
        [GAP_BRIEF_CALLS] =
            "the calls may have been brief when the job ended, and MPI may finish them unaided",
        [GAP_LONG_TRANSFER] =
            "a long transfer may be under way, and MPI may have finished the rest unaided"};
    const struct hang_verdict *verdict = &job->verdict;
    json_t *lines = json_array();
    add_mistakes(lines, job);
    add_cycles(lines, job, &job->deadlocks, "Deadlock");
    add_cycles(lines, job, &job->possible_deadlocks, "Possible deadlock");
    if (job->possible_deadlocks.list.count)
        ADD_LINE(lines, "Not proven: %s.", proof_gaps[verdict->proof_gap]);
    if (job->running)
        add_ranks(lines, "Died while the job runs on: ", &verdict->died, ".");
    add_ranks(lines, "Stuck for good as a result: ", &verdict->stuck_outside_cycles, ".");
    if (json_array_size(lines) || job->mismatches.count || verdict->died.count)
        return lines;
    if (verdict->all_finalized)
        ADD_LINE(lines, "All ranks have reached MPI_Finalize.");
    else
        add_without_deadlock(lines, job);
    return lines;
}
