/* What it all comes to, beside the deadlocks, and what could not be seen or known. */
#include "base/units.h"
#include "hang/job.h"

/* A keeper saves every second. */
#define FRESH_NS (2 * NS_PER_SECOND)

static enum proof_gap find_proof_gap(const struct job_status *job)
{
    enum proof_gap first = GAP_LONG_TRANSFER;
    EACH_RANK_IN (number, &job->possible_deadlocks.ranks) {
        const struct rank_status *rank = &job->ranks[number];
        ARRAY_EACH (thread, &rank->threads)
            ARRAY_EACH (wait, &thread->waits) {
                if (rank->threaded && !rank->finalized)
                    return GAP_UNSEEN_THREAD;
                if (wait->fatal && !wait->certain)
                    first = GAP_UNKNOWN_MESSAGES;
                else if (first == GAP_LONG_TRANSFER && !thread->stalled && !job->running &&
                         !wait->necessary)
                    first = GAP_BRIEF_CALLS;
            }
    }
    return first;
}

static bool is_held_up(const struct thread_status *thread)
{
    return thread->stalled && thread->waits.count;
}

static rank_list find_laggards(const struct job_status *job)
{
    bool *awaited = allocate(job->awaited_sets.count, sizeof *awaited);
    bool *lagging = allocate(job->size, sizeof *lagging);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            ARRAY_EACH (wait, &thread->waits)
                awaited[wait->set] |= thread->stalled;
    for (size_t i = 0; i < job->awaited_sets.count; i++)
        EACH_RANK_IN (rank, &job->awaited_sets.items[i].living)
            lagging[rank] |= awaited[i];
    rank_list laggards = {0};
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            if (lagging[rank] && !is_held_up(thread))
                rank_list_add(&laggards, rank, rank);
    free(lagging);
    free(awaited);
    return laggards;
}

static void add_rank_if(bool condition, rank_list *ranks, uint32_t rank)
{
    if (condition)
        rank_list_add(ranks, rank, rank);
}

void find_verdict(struct job_status *job)
{
    struct hang_verdict *verdict = &job->verdict;
    *verdict = (struct hang_verdict){
        .proof_gap = find_proof_gap(job), .laggards = find_laggards(job), .all_finalized = true};
    for (uint32_t number = 0; number < job->size; number++) {
        const struct rank_status *rank = &job->ranks[number];
        add_rank_if(rank->died, &verdict->died, number);
        add_rank_if(rank->blockage == STUCK, &verdict->stuck, number);
        add_rank_if(rank->blockage == STUCK && !rank_list_contains(&job->deadlocks.ranks, number),
                    &verdict->stuck_outside_cycles, number);
        add_rank_if(rank->count_gap && rank->has_unknown_match, &verdict->uncounted, number);
        verdict->all_finalized &= rank->finalized;
        ARRAY_EACH (thread, &rank->threads) {
            add_rank_if(thread->activity == OUTSIDE_BRACKET || thread->activity == UNSEEN ||
                            thread->activity == NO_JOURNAL,
                        &verdict->hidden, number);
            verdict->some_wait |= is_held_up(thread);
        }
    }
}

static struct note blind_spot_note(const struct job_status *job, enum blind_spot spot,
                                   const rank_list *list, int64_t oldest_copy_ns)
{
    struct ranks_phrase ranks = format_ranks(list, NAMED_RANGES);
    switch (spot) {
    case RING_IS_COPY:
        return job->running ? NOTE(NOTE_RINGS_SHOWN_FROM_AGED_COPIES, ranks.text,
                                   format_ns(oldest_copy_ns).text)
                            : NOTE(NOTE_RINGS_SHOWN_FROM_COPIES, ranks.text);
    case RING_IS_UNSEEN:
        return NOTE(NOTE_RINGS_UNSEEN, ranks.text);
    case JOURNAL_TOO_LARGE:
        return NOTE(NOTE_JOURNALS_TOO_LARGE, ranks.text);
    case NEWEST_CALLS_UNSEEN:
        return NOTE(NOTE_NEWEST_CALLS_UNSEEN, ranks.text);
    case COUNTS_FORGOTTEN:
        return NOTE(NOTE_COUNTS_FORGOTTEN, ranks.text);
    default:
        return NOTE(NOTE_COUNTS_OUTSIDE_TRACE, ranks.text);
    }
}

void note_blind_spots(struct job_status *job)
{
    int64_t oldest_copy_ns = 0;
    rank_list ranks[BLIND_SPOTS] = {0};
    EACH_RANK_IN (rank, &job->verdict.uncounted)
        rank_list_add(&ranks[job->ranks[rank].count_gap], rank, rank);
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads) {
            bool is_fresh = job->ranks[rank].alive && job->now_ns - thread->seen_ns <= FRESH_NS;
            add_rank_if(thread->from_copy && !is_fresh, &ranks[RING_IS_COPY], rank);
            add_rank_if(thread->activity == UNSEEN, &ranks[RING_IS_UNSEEN], rank);
            if (thread->from_copy && job->now_ns - thread->seen_ns > oldest_copy_ns)
                oldest_copy_ns = job->now_ns - thread->seen_ns;
        }
    for (enum blind_spot spot = 0; spot < BLIND_SPOTS; spot++) {
        if (ranks[spot].count)
            notes_add(&job->notes, blind_spot_note(job, spot, &ranks[spot], oldest_copy_ns));
        ARRAY_FREE(&ranks[spot]);
    }
}
