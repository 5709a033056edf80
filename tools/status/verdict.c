/* The verdict in words: a deadlock, a dead rank, a slow one, or nothing wrong. */
#include "base/safe_text.h"
#include "base/units.h"
#include "tools/status/report.h"

enum { SHOWN_CYCLES = 2, SHOWN_STEPS = 5 };

/* Prints nothing for no ranks, and returns whether there were any. */
static bool print_ranks(const char *before, const rank_list *ranks, const char *after)
{
    if (ranks->count)
        printf("%s%s%s\n", before, format_ranks(ranks, NAMED_RANGES).text, after);
    return ranks->count;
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

static void print_cycle(const struct job_status *job, const struct cycle *cycle,
                        const char *heading)
{
    printf("%s of %s:\n", heading, format_ranks(&cycle->ranks, NAMED_RANGES).text);
    size_t count = cycle->circle.count;
    for (size_t i = 0; i < count; i++) {
        if (i == SHOWN_STEPS - 2 && count > SHOWN_STEPS) {
            printf("  ... %s more ...\n", format_count((int64_t)(count - i - 1)).text);
            i = count - 1;
        }
        uint32_t rank = cycle->circle.items[i], next = cycle->circle.items[(i + 1) % count];
        const struct thread_status *thread = thread_waiting_for(job, rank, next);
        SCOPED char *site = site_text(job, thread);
        printf("  rank %u in ", rank);
        print_text(stdout, thread->function);
        printf("%s%s waits for rank %u\n", site[0] ? " at " : "", site, next);
    }
}

static void print_cycles(const struct job_status *job, const struct cycles *cycles,
                         const char *heading)
{
    for (size_t i = 0; i < cycles->list.count && i < SHOWN_CYCLES; i++)
        print_cycle(job, &cycles->list.items[i], heading);
    if (cycles->list.count > SHOWN_CYCLES)
        printf("... and %s more such cycle%s\n",
               format_count((int64_t)cycles->list.count - SHOWN_CYCLES).text,
               plural(cycles->list.count - SHOWN_CYCLES));
}

void print_verdict(const struct job_status *job)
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
    print_cycles(job, &job->deadlocks, "Deadlock");
    print_cycles(job, &job->possible_deadlocks, "Possible deadlock");
    if (job->possible_deadlocks.list.count)
        printf("Not proven: %s.\n", proof_gaps[verdict->proof_gap]);
    print_ranks("Died while the job runs on: ", &verdict->died, ".");
    print_ranks("Stuck for good as a result: ", &verdict->stuck_outside_cycles, ".");
    if (job->deadlocks.list.count || job->possible_deadlocks.list.count || verdict->died.count)
        return;
    if (verdict->all_finalized) {
        puts("All ranks have reached MPI_Finalize.");
        return;
    }
    if (!print_ranks("No deadlock can be seen, but neither can the calls of ", &verdict->hidden,
                     ".") &&
        !print_ranks("No deadlock can be seen, but neither can all messages of ",
                     &verdict->uncounted, "."))
        puts("No deadlock was found.");
    if (!print_ranks(job->running ? "The waiting leads to " : "The waiting led to ",
                     &verdict->laggards, job->running ? ", which can still go on." : ".") &&
        verdict->some_wait)
        puts("The ranks that wait do so for each other, but a polling loop may yet do something "
             "else.");
}
