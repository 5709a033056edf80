/* The causes of a death or a hang, each as one sentence. */
#include "base/safe_text.h"
#include "base/units.h"
#include "hang/words.h"

#include <inttypes.h>

enum { NAMED_SIDES = 3 };

static bool has_other_sites(const struct job_status *job, const struct mismatch_side *side)
{
    ARRAY_EACH (site, &side->sites)
        if (job_group(job, *site) != job_group(job, side->sites.items[0]))
            return true;
    return false;
}

static char *side_text(const struct job_status *job, const struct mismatch *mismatch,
                       const struct mismatch_side *side)
{
    bool roots_differ = false;
    ARRAY_EACH (other, &mismatch->sides)
        roots_differ |= other != side && other->operation == side->operation;
    int32_t root = root_of(job, &(struct intent){.comm = mismatch->comm, .peer = side->root});
    SCOPED char *call = call_text(job, side->function, side->sites.items[0]);
    SCOPED char *with_root = roots_differ ? format_text(" with root %d", root) : copy_text("");
    return format_text("%s %s %s%s%s", format_ranks(&side->ranks, NAMED_RANGES).text,
                       side->has_left                      ? "called"
                       : rank_list_size(&side->ranks) == 1 ? "is in"
                                                           : "are in",
                       call, has_other_sites(job, side) ? " or elsewhere" : "", with_root);
}

char *mismatch_text(const struct job_status *job, const struct mismatch *mismatch)
{
    struct buffer text = {0};
    for (size_t i = 0; i < mismatch->sides.count && i < NAMED_SIDES; i++) {
        SCOPED char *side = side_text(job, mismatch, &mismatch->sides.items[i]);
        append_words(&text, "%s%s", i == 0 ? "" : i == 1 ? " where " : " and ", side);
    }
    SCOPED char *comm = comm_text(job, mismatch->comm);
    append_words(&text, "%s, on %s",
                 mismatch->sides.count > NAMED_SIDES ? " and others differ again" : "", comm);
    return finish_words(&text);
}

static char *sender_site_text(const struct job_status *job, const struct sent_message *message,
                              const char *before)
{
    SCOPED char *site = site_text(job, message->site);
    return format_text("%s%s", site[0] ? before : "", site);
}

char *stray_message_text(const struct job_status *job, const struct stray_message *stray)
{
    SCOPED char *call = call_text(job, stray->thread->function, stray->thread->site);
    SCOPED char *site = sender_site_text(job, &stray->message, " from ");
    struct buffer text = {0};
    append_words(&text,
                 "rank %u waits for tag %d in %s, while rank %u's message with tag %d%s lies "
                 "unreceived",
                 stray->rank, stray->receive->tag, call, stray->message.from, stray->message.tag,
                 site);
    if (stray->count > 1)
        append_words(&text, ", and %s more", format_count((int64_t)stray->count - 1).text);
    return finish_words(&text);
}

/* Starts with a blank or a comma, unless nothing is known. */
static void append_place(struct buffer *text, const struct job_status *job, uint32_t number,
                         const struct thread_status *thread)
{
    const struct rank_status *rank = &job->ranks[number];
    if (thread->activity > OUTSIDE_BRACKET && thread->activity != FINALIZING)
        return;
    append_words(text, ", ");
    if (rank->threads.count > 1)
        append_words(text, "with thread %" PRIu64 " ", thread->number);
    if (thread->from_copy && !rank->end.ns && !rank->departure)
        append_words(text, "last seen ");
    SCOPED char *call = thread->function ? call_text(job, thread->function, thread->site) : NULL;
    if (thread->activity == OUTSIDE_BRACKET)
        append_words(text, "outside its bracket");
    else if (thread->activity == COMPUTING)
        append_words(text, "outside MPI%s%s", call ? ", after " : "", call ? call : "");
    else
        append_words(text, "%s %s", thread->activity == POLLING ? "polling" : "in", call);
}

static void append_signal(struct buffer *text, int signal)
{
    append_words(text, "signal %d (%s)", signal, strsignal(signal));
}

static void append_exit_status(struct buffer *text, const struct rank_end *end)
{
    if (end->signal) {
        append_words(text, ", by ");
        append_signal(text, end->signal);
    } else if (end->has_exit_code) {
        append_words(text, ", with exit code %d", end->exit_code);
    }
}

static void append_ranks_doing(struct buffer *text, const struct job_status *job)
{
    const struct ending *ending = &job->ending;
    const struct rank_status *rank = &job->ranks[ending->rank];
    const struct thread_status *thread = ending->thread;
    SCOPED char *call = thread->function ? call_text(job, thread->function, thread->site) : NULL;
    append_words(text, "rank %u ", ending->rank);
    if (ending->cause == CAUSE_BAD_ARGUMENT) {
        SCOPED char *argument = bad_argument_text(&thread->bad_argument);
        append_words(text, "died in %s, with %s", call, argument);
    } else if (ending->cause == CAUSE_TRUNCATION) {
        const struct overflow *overflow = &thread->overflow;
        SCOPED char *site = sender_site_text(job, &overflow->message, " at ");
        append_words(text, "died in %s: %s bytes from rank %u%s met a buffer of %s", call,
                     format_count(overflow->message.bytes).text, overflow->message.from, site,
                     format_count(overflow->buffer_bytes).text);
    } else if (ending->cause == CAUSE_ABORT) {
        SCOPED char *site = site_text(job, is_aborting(thread) ? thread->site : NO_INDEX);
        append_words(text, "called MPI_Abort");
        if (rank->departure == DEPARTS_BY_ABORT)
            append_words(text, " with code %d", rank->abort_code);
        append_words(text, "%s%s", site[0] ? " at " : "", site);
        if (!is_aborting(thread))
            append_place(text, job, ending->rank, thread);
    } else {
        append_words(text, ending->cause == CAUSE_EXIT ? "exited without calling MPI_Finalize"
                           : job->size == 1 || ending->rivals.count ? "ended"
                                                                    : "ended first");
        append_place(text, job, ending->rank, thread);
        append_exit_status(text, &rank->end);
    }
    if (ending->rivals.count)
        append_words(text, "; %s %s too, and the times do not show which was first",
                     format_ranks(&ending->rivals, NAMED_RANGES).text,
                     ending->cause == CAUSE_FIRST_TO_END ? "ended early" : "failed");
}

/* For as long as the last rank to get stuck was. */
static void append_length_of_hang(struct buffer *text, const struct job_status *job)
{
    int64_t shortest_ns = INT64_MAX;
    bool is_exact = true;
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            if (job->ranks[rank].blockage != FREE && duration_ns(thread) >= 0) {
                LOWER(shortest_ns, duration_ns(thread));
                is_exact &= job->ranks[rank].end.ns != 0;
            }
    if (shortest_ns != INT64_MAX && shortest_ns >= job->options.stall_ns)
        append_words(text, "; the job hung for %s%s", is_exact ? "" : "at least ",
                     format_ns(shortest_ns).text);
}

/* A lead, where there is no culprit. */
static void append_waiting(struct buffer *text, const struct job_status *job)
{
    const rank_list *laggards = &job->verdict.laggards, *cycles = &job->possible_deadlocks.ranks;
    int64_t longest_ns = 0;
    for (uint32_t rank = 0; rank < job->size; rank++)
        ARRAY_EACH (thread, &job->ranks[rank].threads)
            if (thread->stalled && thread->waits.count)
                RAISE(longest_ns, duration_ns(thread));
    if (!longest_ns)
        return;
    append_words(text, "; for up to %s, ", format_ns(longest_ns).text);
    if (cycles->count)
        append_words(text, "%s had been waiting for each other",
                     format_ranks(cycles, NAMED_RANGES).text);
    else if (laggards->count)
        append_words(text, "others had been waiting for %s",
                     format_ranks(laggards, NAMED_RANGES).text);
    else
        append_words(text, "ranks had been waiting in MPI");
    uint32_t only = rank_list_size(laggards) == 1 ? laggards->items[0].first : NO_INDEX;
    if (!cycles->count && only != NO_INDEX && job->ranks[only].threads.count == 1)
        append_place(text, job, only, job->ranks[only].threads.items);
}

/* 0 unless all ranks ended by the same one. */
static int common_signal(const struct job_status *job)
{
    for (uint32_t rank = 1; rank < job->size; rank++)
        if (job->ranks[rank].end.signal != job->ranks[0].end.signal)
            return 0;
    return job->ranks[0].end.signal;
}

#define TOO_CLOSE "ranks ended too close together to blame one"

/* Where the kernel tells no signal, the order on one clock is the only lead. */
static void append_first_seen(struct buffer *text, const struct job_status *job)
{
    const struct rank_status *first = job->ranks;
    for (const struct rank_status *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (!rank->end.ns || rank->clock_identity != first->clock_identity)
            return;
        first = rank->end.ns < first->end.ns ? rank : first;
    }
    if (first->end.signal || first->end.has_exit_code || first->threads.count > 1)
        return;
    append_words(text, "; the first end to be noticed was rank %td's", first - job->ranks);
    append_place(text, job, first - job->ranks, first->threads.items);
}

/* A node that fails takes its keeper with it. */
static void append_ignorance(struct buffer *text, const struct job_status *job)
{
    rank_list unseen = {0}, absent = {0};
    int64_t last_life_ns = 0;
    bool some_seen = false;
    for (uint32_t number = 0; number < job->size; number++) {
        const struct rank_status *rank = &job->ranks[number];
        some_seen |= rank->end.ns != 0;
        if (!rank->has_journal) {
            rank_list_add(&absent, number, number);
        } else if (!rank->end.ns) {
            rank_list_add(&unseen, number, number);
            RAISE(last_life_ns, rank->last_life_ns);
        }
    }
    if (job->silent) {
        append_words(text, "the job fell silent, as when its nodes fail or its keepers are killed "
                           "with it");
    } else if (job->size == 1) {
        append_words(text, "the journal does not show what ended the only rank");
        append_place(text, job, 0, job->ranks[0].threads.items);
    } else if (!unseen.count && !absent.count) {
        append_words(text, "the " TOO_CLOSE);
        append_first_seen(text, job);
    } else {
        append_words(text, "the journal does not show whether a rank ended before the others");
    }
    if (unseen.count && some_seen && job->now_ns - last_life_ns > SILENCE_SECONDS * NS_PER_SECOND)
        append_words(text, "; nothing was heard of %s for the last %s",
                     format_ranks(&unseen, NAMED_RANGES).text,
                     format_ns(job->now_ns - last_life_ns).text);
    if (absent.count)
        append_words(text, "; nothing is known of %s", format_ranks(&absent, NAMED_RANGES).text);
    ARRAY_FREE(&unseen);
    ARRAY_FREE(&absent);
}

char *ending_text(const struct job_status *job)
{
    const struct ending *ending = &job->ending;
    struct buffer text = {0};
    switch (ending->cause) {
    case CAUSE_MISMATCH:
    case CAUSE_WRONG_TAG: {
        SCOPED char *mistake = ending->stray ? stray_message_text(job, ending->stray)
                                             : mismatch_text(job, job->mismatches.items);
        append_words(&text, "%s", mistake);
        append_length_of_hang(&text, job);
        break;
    }
    case CAUSE_DEADLOCK:
        append_words(&text, "a deadlock of %s",
                     format_ranks(&job->deadlocks.ranks, NAMED_RANGES).text);
        append_length_of_hang(&text, job);
        break;
    case CAUSE_CANCELLED:
        append_words(&text, "the job was told to end, as by scancel or a time limit");
        append_waiting(&text, job);
        break;
    case CAUSE_KILLED:
        append_words(&text, "the job was killed%s", common_signal(job) ? " by " : "");
        if (common_signal(job))
            append_signal(&text, common_signal(job));
        if (job->size > 1)
            append_words(&text, ", and its " TOO_CLOSE);
        append_waiting(&text, job);
        break;
    case CAUSE_UNKNOWN:
        append_ignorance(&text, job);
        append_waiting(&text, job);
        break;
    default:
        if (ending->rank == NO_INDEX)
            append_words(&text, "all ranks exited without calling MPI_Finalize");
        else
            append_ranks_doing(&text, job);
    }
    return finish_words(&text);
}
