/* What the user is told when finishing is over. */
#include "base/files.h"
#include "base/units.h"
#include "finish/publishing/publication.h"

#include <inttypes.h>

static void tell_counts(const struct finishing_job *job)
{
    static const struct {
        int sum;
        const char *noun, *predicate;
    } losses[] = {{SUM_DROPPED, "older call", "dropped from the trace; the profile has them"},
                  {SUM_UNFINISHED, "call", "unfinished, and marked so"},
                  {SUM_OUTSIDE, "message end",
                   "without an arrow, because the other end is outside the trace"},
                  {SUM_AMBIGUOUS, "message end",
                   "without an arrow, because the order on the channel is unknown"},
                  {SUM_ABSENT, "rank", "without a journal: not traced, or killed in MPI_Init"}};
    const uint64_t *sums = job->publication->sums;
    say("%" PRIu64 " call%s recorded on %u rank%s; %" PRIu64 " in the trace, with %" PRIu64
        " message%s",
        sums[SUM_PROFILED], plural(sums[SUM_PROFILED]), job->size, plural(job->size),
        sums[SUM_TRACED], sums[SUM_PAIRED], plural(sums[SUM_PAIRED]));
    if (!sums[SUM_PROFILED] && !sums[SUM_UNFINISHED])
        say("no MPI call was made while the gate was open; TRACE_ALL_EVENTS=yes records from "
            "MPI_Init on");
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (sums[losses[i].sum])
            say("%" PRIu64 " %s%s %s", sums[losses[i].sum], losses[i].noun,
                plural(sums[losses[i].sum]), losses[i].predicate);
}

/* A fault of the disk is one message, however many steps it spoiled. */
static void tell_user(const struct finishing_job *job)
{
    const struct publication *publication = job->publication;
    const char *folder = job->finishing->shown_folder;
    if (job->rounds.flags & (JOB_NO_ARCHIVE | JOB_NO_PROFILE)) {
        say("%s", job->rounds.flags & JOB_NO_ARCHIVE ? publication->archive_error.text
                                                     : publication->profile_error.text);
        say("%s; %s. Once that is mended: mpitrace recover %s",
            !(job->rounds.flags & JOB_NO_PROFILE) ? "the profile is written, but not the archive"
            : job->rounds.flags & JOB_NO_ARCHIVE  ? "neither the archive nor the profile is written"
                                                  : "the archive is written, but not all profiles",
            job->rounds.flags & JOB_JOURNAL_UNSAVED ? "only a part of the journal could be kept"
                                                    : "the journal is kept",
            folder);
        return;
    }
    tell_counts(job);
    ARRAY_EACH (note, &job->notes.list)
        say("%s", note->text);
    if (job->rounds.flags & JOB_KEEP_JOURNAL)
        say("the journal is kept, since mpitrace recover may yet find more in it");
    say("wrote %s; next: mpitrace summary %s", folder, folder);
}

void clean_up_and_tell_user(const struct finishing_job *job)
{
    const struct finishing *finishing = job->finishing;
    if (failed(&job->rounds.breakdown))
        say("%s", job->rounds.breakdown.text);
    if (finishing->exchange->first_rank != 0)
        return;
    if (!(job->rounds.flags & ROUNDS_BROKEN)) {
        journal_remove_retired_folder(finishing->folder);
        tell_user(job);
        return;
    }
    remove_tree(job->draft_folder);
    if (finishing->own)
        say("the journal is kept; try: mpitrace recover %s", finishing->shown_folder);
    else if (!finishing->salvage)
        say("nothing was changed; --salvage leaves out ranks whose journal cannot be read");
}
