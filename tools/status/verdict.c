/* What it all comes to: a deadlock, a dead rank, a slow one, or nothing wrong. */
#include "base/safe_text.h"
#include "base/units.h"
#include "tools/status/report.h"

enum { SHOWN_CYCLES = 2, SHOWN_STEPS = 5 };

typedef bool rank_test(const struct job *job, const struct rank *rank);

static rank_list ranks_that(const struct job *job, rank_test *test)
{
    rank_list ranks = {0};
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (test(job, &job->ranks[rank]))
            rank_list_add(&ranks, rank, rank);
    return ranks;
}

/* Prints nothing for no ranks, and returns whether there were any. Frees the list. */
static bool print_ranks(const char *before, rank_list ranks, const char *after)
{
    char *text = ranks_text(&ranks);
    bool any = ranks.count;
    if (any)
        printf("%s%s%s\n", before, text, after);
    free(text);
    ARRAY_FREE(&ranks);
    return any;
}

static const struct thread *thread_waiting_for(const struct job *job, uint32_t rank, uint32_t other)
{
    ARRAY_EACH (thread, &job->ranks[rank].threads)
        ARRAY_EACH (wait, &thread->waits)
            if (wait->fatal && rank_list_contains(&job->parties.items[wait->party].ranks, other))
                return thread;
    return job->ranks[rank].threads.items;
}

static void print_cycle(const struct job *job, const struct cycle *cycle, const char *heading)
{
    char *ranks = ranks_text(&cycle->ranks);
    printf("%s of %s:\n", heading, ranks);
    free(ranks);
    size_t count = cycle->circle.count;
    for (size_t i = 0; i < count; i++) {
        if (i == SHOWN_STEPS - 2 && count > SHOWN_STEPS) {
            printf("  ... %s more ...\n", format_count((int64_t)(count - i - 1)).text);
            i = count - 1;
        }
        uint32_t rank = cycle->circle.items[i], next = cycle->circle.items[(i + 1) % count];
        const struct thread *thread = thread_waiting_for(job, rank, next);
        char *site = site_text(job, thread);
        printf("  rank %u in ", rank);
        print_text(stdout, thread->function);
        printf("%s%s waits for rank %u\n", site[0] ? " at " : "", site, next);
        free(site);
    }
}

static void print_cycles(const struct job *job, const struct cycles *cycles, const char *heading)
{
    for (size_t i = 0; i < cycles->list.count && i < SHOWN_CYCLES; i++)
        print_cycle(job, &cycles->list.items[i], heading);
    if (cycles->list.count > SHOWN_CYCLES)
        printf("... and %s more such cycle%s\n",
               format_count((int64_t)cycles->list.count - SHOWN_CYCLES).text,
               plural(cycles->list.count - SHOWN_CYCLES));
}

static void print_doubts(const struct job *job)
{
    static const char *const doubts[] = {
        "under MPI_THREAD_MULTIPLE, a thread that has made no MPI call yet could end it",
        "it is unknown what was sent and received before, so a long transfer may be under way",
        "the calls may have been brief when the job ended, and MPI may finish them unaided",
        "a long transfer may be under way, and MPI may have finished the rest unaided"};
    size_t doubt = COUNT_OF(doubts) - 1;
    EACH_RANK_IN (number, &job->possible_deadlocks.ranks) {
        const struct rank *rank = &job->ranks[number];
        ARRAY_EACH (thread, &rank->threads)
            ARRAY_EACH (wait, &thread->waits) {
                bool applies[] = {rank->threaded && !rank->finalized, wait->fatal && !wait->certain,
                                  !thread->stalled && !job->running && !wait->necessary};
                for (size_t i = 0; i < doubt; i++)
                    if (applies[i])
                        doubt = i;
            }
    }
    printf("Not proven: %s.\n", doubts[doubt]);
}

static bool is_stuck_outside_cycles(const struct job *job, const struct rank *rank)
{
    return rank->fate == STUCK && !rank_list_contains(&job->deadlocks.ranks, rank - job->ranks);
}

static bool has_died(const struct job *job, const struct rank *rank)
{
    (void)job;
    return rank->died;
}

static bool is_waiting(const struct job *job, const struct rank *rank)
{
    (void)job;
    ARRAY_EACH (thread, &rank->threads)
        if (thread->stalled && thread->waits.count)
            return true;
    return false;
}

static bool can_act(const struct rank *rank)
{
    ARRAY_EACH (thread, &rank->threads)
        if (!thread->stalled || !thread->waits.count)
            return true;
    return false;
}

/* Those that stalled threads wait for, and that do not themselves wait. */
static rank_list find_laggards(const struct job *job)
{
    bool *awaited = allocate(job->parties.count, sizeof *awaited);
    bool *lagging = allocate(job->size, sizeof *lagging);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (wait, &thread->waits)
                awaited[wait->party] |= thread->stalled;
    for (size_t i = 0; i < job->parties.count; i++)
        EACH_RANK_IN (rank, &job->parties.items[i].living)
            lagging[rank] |= awaited[i];
    rank_list laggards = {0};
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (lagging[rank] && can_act(&job->ranks[rank]))
            rank_list_add(&laggards, rank, rank);
    free(lagging);
    free(awaited);
    return laggards;
}

static bool is_hidden(const struct job *job, const struct rank *rank)
{
    (void)job;
    ARRAY_EACH (thread, &rank->threads)
        if (thread->activity == OUTSIDE_BRACKET || thread->activity == UNSEEN ||
            thread->activity == NO_JOURNAL)
            return true;
    return false;
}

static bool is_uncounted(const struct job *job, const struct rank *rank)
{
    (void)job;
    return rank->uncounted && rank->left_in_doubt;
}

static bool is_unfinalized(const struct job *job, const struct rank *rank)
{
    (void)job;
    return !rank->finalized;
}

static bool any_rank(const struct job *job, rank_test *test)
{
    for (uint32_t rank = 0; rank < job->size; rank++)
        if (test(job, &job->ranks[rank]))
            return true;
    return false;
}

void print_verdict(const struct job *job)
{
    print_cycles(job, &job->deadlocks, "Deadlock");
    print_cycles(job, &job->possible_deadlocks, "Possible deadlock");
    if (job->possible_deadlocks.list.count)
        print_doubts(job);
    bool bad = job->deadlocks.list.count || job->possible_deadlocks.list.count;
    bad |= print_ranks("Died while the job runs on: ", ranks_that(job, has_died), ".");
    print_ranks("Stuck for good as a result: ", ranks_that(job, is_stuck_outside_cycles), ".");
    if (bad)
        return;
    if (!any_rank(job, is_unfinalized)) {
        puts("All ranks have reached MPI_Finalize.");
        return;
    }
    bool hidden = print_ranks("No deadlock can be seen, but neither can the calls of ",
                              ranks_that(job, is_hidden), ".");
    if (!hidden && !print_ranks("No deadlock can be seen, but neither can all messages of ",
                                ranks_that(job, is_uncounted), "."))
        puts("No deadlock was found.");
    if (!print_ranks(job->running ? "The waiting leads to " : "The waiting led to ",
                     find_laggards(job), job->running ? ", which can still go on." : ".") &&
        any_rank(job, is_waiting))
        puts("The ranks that wait do so for each other, but a polling loop may yet do something "
             "else.");
}

static bool is_unseen(const struct job *job, const struct rank *rank)
{
    (void)job;
    ARRAY_EACH (thread, &rank->threads)
        if (thread->activity == UNSEEN)
            return true;
    return false;
}

static bool is_from_copy(const struct job *job, const struct rank *rank)
{
    (void)job;
    ARRAY_EACH (thread, &rank->threads)
        if (thread->from_copy)
            return true;
    return false;
}

/* Frees the list. */
static void note_ranks(struct job *job, const char *before, rank_list ranks, const char *after)
{
    char *text = ranks_text(&ranks);
    if (ranks.count)
        notes_add(&job->notes,
                  (struct note){NOTE_STORED, format_text("%s%s%s", before, text, after)});
    free(text);
    ARRAY_FREE(&ranks);
}

void add_caveats(struct job *job)
{
    int64_t oldest_ns = 0;
    struct map uncounted = MAP_OF(const char *, rank_list);
    for (uint32_t number = 0; number < job->size; number++) {
        const struct rank *rank = &job->ranks[number];
        ARRAY_EACH (thread, &rank->threads) {
            if (thread->from_copy && job->now_ns - thread->seen_ns > oldest_ns)
                oldest_ns = job->now_ns - thread->seen_ns;
        }
        if (is_uncounted(job, rank))
            rank_list_add(map_at(&uncounted, &rank->uncounted, NULL), number, number);
    }
    char *age =
        format_text(" cannot be seen from this node; shown are their last copies%s%s%s",
                    job->running ? ", up to " : "", job->running ? format_ns(oldest_ns).text : "",
                    job->running ? " old" : "");
    note_ranks(job, "the rings of ", ranks_that(job, is_from_copy), age);
    free(age);
    note_ranks(job, "the rings of ", ranks_that(job, is_unseen),
               " cannot be seen from this node, and the run folder has no copy of them");
    for (size_t i = 0; i < uncounted.count; i++) {
        char *reason =
            format_text(" cannot be counted: %s", *(const char **)map_key(&uncounted, i));
        note_ranks(job, "the messages of ", *(rank_list *)map_value(&uncounted, i), reason);
        free(reason);
    }
    map_free(&uncounted);
}
