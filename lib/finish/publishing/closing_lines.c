/* What the user is told when finishing is over. */
#include "base/units.h"
#include "finish/otf2/locations.h"
#include "finish/publishing/drafts.h"
#include "finish/publishing/publication.h"
#include "run/folder.h"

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
                  {SUM_ABSENT, "rank",
                   "without a journal: not traced, killed in MPI_Init, or not saved by a keeper"}};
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
    bool has_failed = job->rounds.flags & (JOB_NO_ARCHIVE | JOB_NO_PROFILE);
    if (has_failed)
        say("%s", job->rounds.flags & JOB_NO_ARCHIVE ? publication->archive_error.text
                                                     : publication->profile_error.text);
    if (publication->move == MOVE_REFUSED) {
        say("%s already has fuller results than could be made here, and keeps them; next: mpitrace "
            "summary %s",
            folder, folder);
        return;
    }
    if (has_failed) {
        ARRAY_EACH (note, &job->notes.list)
            if (note->code == NOTE_OUT_OF_MEMORY)
                say("%s", note->text);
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
    const struct note *unsampled = &job->locations->why_no_samples;
    if (unsampled->text && unsampled->code != NOTE_SAMPLING_OFF)
        say("%s", unsampled->text);
    if (folder_has(job->finishing->folder, EARLIER_FOLDER))
        say("an earlier profile, with calls that the journal lacks, is in %s/" EARLIER_FOLDER,
            folder);
    if (job->rounds.flags & JOB_KEEP_JOURNAL)
        say("the journal is kept, since mpitrace recover may yet find more in it");
    say("wrote %s; next: mpitrace summary %s", folder, folder);
}

bool clean_up_and_tell_user(const struct finishing_job *job)
{
    const struct finishing *finishing = job->finishing;
    bool is_first = has_rank_zero(job),
         retired_journal = job->publication && job->publication->retired_journal;
    if (retired_journal)
        remove_finishing_leftovers(finishing->folder);
    else if (is_first)
        remove_draft(finishing, job->draft_folder);
    /* Whatever went wrong then came from the loss of the journal or the draft. */
    if (!retired_journal && is_overtaken(job)) {
        say("another process has completed %s meanwhile; next: mpitrace summary %s",
            finishing->shown_folder, finishing->shown_folder);
        return true;
    }
    if (failed(&job->rounds.breakdown))
        say("%s", job->rounds.breakdown.text);
    if (job->publication && !(job->rounds.flags & ROUNDS_BROKEN))
        tell_user(job);
    else if (is_first && finishing->own)
        say("the journal is kept; try: mpitrace recover %s", finishing->shown_folder);
    else if (is_first && !finishing->salvage)
        say("nothing was changed; --salvage leaves out ranks whose journal cannot be read");
    return !(job->rounds.flags & (ROUNDS_BROKEN | JOB_NO_ARCHIVE | JOB_NO_PROFILE));
}
