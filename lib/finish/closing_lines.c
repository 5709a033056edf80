/* What the user is told when finishing is over. */
#include "base/units.h"
#include "finish/root.h"

#include <inttypes.h>

static void tell_counts(const struct job_work *job)
{
    static const struct {
        int sum;
        const char *noun, *fate;
    } losses[] = {{SUM_DROPPED, "older call", "dropped from the trace; the profile has them"},
                  {SUM_UNFINISHED, "call", "unfinished, and marked so"},
                  {SUM_OUTSIDE, "message end",
                   "without an arrow, because the other end is outside the trace"},
                  {SUM_AMBIGUOUS, "message end",
                   "without an arrow, because the order on the channel is unknown"},
                  {SUM_ABSENT, "rank", "without a journal: not traced, or killed in MPI_Init"}};
    const uint64_t *sums = job->root->sums;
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
                plural(sums[losses[i].sum]), losses[i].fate);
}

/* A fault of the disk is one message, however many steps it spoiled. */
void tell_user(const struct job_work *job)
{
    const struct root_work *root = job->root;
    const char *folder = job->finishing->shown_folder;
    if (job->flags & (JOB_NO_ARCHIVE | JOB_NO_PROFILE)) {
        say("%s",
            job->flags & JOB_NO_ARCHIVE ? root->archive_error.text : root->profile_error.text);
        say("%s; %s. Once that is mended: mpitrace recover %s",
            !(job->flags & JOB_NO_PROFILE) ? "the profile is written, but not the archive"
            : job->flags & JOB_NO_ARCHIVE  ? "neither the archive nor the profile is written"
                                           : "the archive is written, but not all profiles",
            job->flags & JOB_JOURNAL_UNSAVED ? "only a part of the journal could be kept"
                                             : "the journal is kept",
            folder);
        return;
    }
    tell_counts(job);
    ARRAY_EACH (note, &root->profile.notes)
        say("%s", *note);
    if (job->flags & JOB_KEEP_JOURNAL)
        say("the journal is kept, since mpitrace recover may yet find more in it");
    say("wrote %s; next: mpitrace summary %s", folder, folder);
}

void tell_of_breakdown(const struct job_work *job)
{
    const struct finishing *finishing = job->finishing;
    for (uint32_t i = 0; (job->own_flags & JOB_BROKEN) && i < finishing->exchange->rank_count; i++)
        if (failed(&job->ranks[i].error)) {
            say("%s", job->ranks[i].error.text);
            break;
        }
    if (!job->root)
        return;
    if (finishing->own)
        say("the journal is kept; try: mpitrace recover %s", finishing->shown_folder);
    else if (!finishing->salvage)
        say("nothing was changed; --salvage leaves out ranks whose journal cannot be read");
}
