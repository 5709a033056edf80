/* The results are written into a draft and put on stable storage. Rank 0 then moves them into the
 * run folder, and the journal goes only after that. */
#include "base/archive_names.h"
#include "base/files.h"
#include "finish/names/references.h"
#include "finish/otf2/locations.h"
#include "finish/otf2/output.h"
#include "finish/publishing/drafts.h"
#include "finish/publishing/publication.h"
#include "finish/reports.h"
#include "finish/survey/survey.h"
#include "hpct/text_files.h"
#include "journal/write/writer.h"
#include "profile/writer.h"
#include "run/folder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Each phase opens the journal again, and must find the same calls. */
static bool freeze_journal(struct finishing_job *job)
{
    SCOPED char *frozen_folder = journal_folder_in(job->draft_folder);
    if (!journal_freeze(job->journal_folder, frozen_folder))
        return false;
    job->rounds.own_flags |= JOB_JOURNAL_FROZEN;
    return true;
}

void prepare_folder(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    job->publication = allocate(1, sizeof *job->publication);
    SCOPED char *events = format_text("%s/" ARCHIVE_NAME, job->draft_folder);
    if (access(job->finishing->folder, F_OK) != 0 && errno == ENOENT) {
        notes_add(&job->notes, NOTE(NOTE_FOLDER_REMADE));
        job->rounds.own_flags |= JOB_FOLDER_REMADE;
    }
    if (job->finishing->job_may_live)
        job->rounds.own_flags |= JOB_KEEP_JOURNAL;
    remove_abandoned_drafts(job->finishing);
    if (!make_folders(events) || (job->finishing->job_may_live && !freeze_journal(job))) {
        fail(&job->publication->archive_error, "cannot write in %s: %m",
             job->finishing->shown_folder);
        job->rounds.own_flags |= JOB_NO_ARCHIVE;
    }
}

static bool fail_to_write_archive(const struct finishing_job *job, struct error *error)
{
    return fail(error, "cannot write the archive in %s: %m", job->finishing->shown_folder);
}

/* A thread that has no call in the trace has no files. */
static bool each_location_file(const struct finishing_job *job, uint32_t rank, uint32_t threads,
                               bool (*visit)(const char *path))
{
    static const char *const kinds[] = {"evt", "def"};
    for (uint32_t thread = 0; thread == 0 || thread < threads; thread++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            SCOPED char *path = format_text("%s/" ARCHIVE_NAME "/%" PRIu64 ".%s", job->draft_folder,
                                            location_id(rank, thread), kinds[i]);
            if (!visit(path) && (errno != ENOENT || thread == 0))
                return false;
        }
    return true;
}

static bool has_event_files(const struct finishing_rank *rank)
{
    return rank->survey->can_write && !(rank->job->rounds.flags & JOB_NO_ARCHIVE);
}

/* Where one process serves many ranks, the disk then takes their files together. */
void begin_to_sync_events(struct finishing_rank *rank)
{
    if (has_event_files(rank) && rank->job->finishing->exchange->rank_count > 1)
        each_location_file(rank->job, rank->rank, rank->survey->rings, begin_to_sync_path);
}

void sync_events(struct finishing_rank *rank)
{
    if (!has_event_files(rank) ||
        each_location_file(rank->job, rank->rank, rank->survey->rings, sync_path))
        return;
    fail_to_write_archive(rank->job, &rank->error);
    struct buffer message = {0};
    buffer_put_text(&message, rank->error.text);
    report_to_rank_zero(rank, REPORT_SYNC_FAILURE, message);
}

void receive_sync_failure(struct finishing_rank *rank, uint32_t from, struct cursor *message)
{
    (void)from;
    fail(&rank->job->publication->archive_error, "%s", cursor_text(message));
}

static bool lift_and_sync(const char *head, const char *name, const char *draft_folder)
{
    SCOPED char *from = format_text("%s/%s", head, name),
                *to = format_text("%s/%s", draft_folder, name);
    return sync_path(from) && rename(from, to) == 0;
}

static bool write_head(struct finishing_job *job, const char *head, const char *events,
                       struct error *error)
{
    if (!write_global_definitions(job, head, error))
        return false;
    ARRAY_EACH (rank, &job->locations->ranks_without_files)
        if (!each_location_file(job, *rank, 1, sync_path))
            return fail_to_write_archive(job, error);
    return (sync_path(events) && lift_and_sync(head, ARCHIVE_NAME ".def", job->draft_folder) &&
            lift_and_sync(head, ARCHIVE_ANCHOR, job->draft_folder)) ||
           fail_to_write_archive(job, error);
}

/* The events of an archive that failed go at once, which on a full disk makes room for the profile.
 */
void complete_archive(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    struct publication *publication = job->publication;
    SCOPED char *head = format_text("%s/head", job->draft_folder),
                *events = format_text("%s/" ARCHIVE_NAME, job->draft_folder),
                *profile = format_text("%s/" PROFILE_FILE, job->draft_folder);
    if (!write_head(job, head, events, &publication->archive_error)) {
        job->rounds.own_flags |= JOB_NO_ARCHIVE;
        notes_add(&job->notes, NOTE(NOTE_NO_ARCHIVE, publication->archive_error.text));
        remove_tree(events);
        make_folders(job->draft_folder);
    }
    remove_tree(head);
    publication->profile_writer = profile_create(profile, &publication->profile_error);
}

static bool is_listed(uint32_t rank, void *ranks)
{
    return rank_list_contains(ranks, rank);
}

void complete_profile(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    struct publication *publication = job->publication;
    struct error *error = &publication->profile_error;
    const char *draft = job->draft_folder;
    struct profile_job profile = job->numbering->profile;
    ARRAY_EACH (note, &job->notes.list)
        *ARRAY_PUSH(&profile.notes) = note->text;
    bool whole =
        publication->profile_writer &&
        profile_close(publication->profile_writer, &profile, error) &&
        (!job->numbering->with_text ||
         profile_write_texts(draft, is_listed, (void *)&job->numbering->text_ranks, error)) &&
        (!job->numbering->send_pattern || profile_write_send_matrix(draft, error));
    if (!results_sync_profiles(draft, job->finishing->shown_folder, error) || !whole)
        job->rounds.own_flags |= JOB_NO_PROFILE;
    ARRAY_FREE(&profile.notes);
}

bool is_overtaken(const struct finishing_job *job)
{
    return !job->finishing->own && !journal_folder_refresh(job->finishing->folder) &&
           folder_has(job->finishing->folder, ARCHIVE_ANCHOR);
}

/* The journal is retired within the turn, so that no later turn begins without knowing of it. */
static void publish_in_turn(struct finishing_job *job, const char *draft)
{
    struct publication *publication = job->publication;
    const char *folder = job->finishing->folder;
    publication->move = is_overtaken(job) ? MOVE_REFUSED : results_move(draft, folder);
    if (publication->move == MOVE_FAILED)
        return;
    /* A recover may have taken the job for dead while its keepers were silent. */
    SCOPED char *findings = format_text("%s/" FINDINGS_FILE, folder);
    if (job->finishing->own)
        unlink(findings);
    publication->retired_journal =
        publication->move == MOVE_DONE &&
        !(job->rounds.flags & (JOB_NO_ARCHIVE | JOB_NO_PROFILE | JOB_KEEP_JOURNAL)) &&
        journal_folder_retire(folder);
    remove_draft(job->finishing, draft);
    link_text_profiles(folder);
}

void publish(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    struct publication *publication = job->publication;
    SCOPED char *draft = NULL;
    publication->move = MOVE_FAILED;
    if (!results_are_moved(job->draft_folder) &&
        (draft = take_turn(job->finishing, job->draft_folder)))
        publish_in_turn(job, draft);
    if (publication->move == MOVE_FAILED) {
        fail(&publication->archive_error, "cannot move the results into %s: %m",
             job->finishing->shown_folder);
        job->rounds.own_flags |= JOB_NO_ARCHIVE | JOB_NO_PROFILE;
    }
    if (!publication->retired_journal)
        job->rounds.own_flags |= JOB_KEEP_JOURNAL;
}

void remove_journal(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    struct journal_writer *own = job->finishing->own;
    bool keep = job->rounds.flags & JOB_KEEP_JOURNAL, saved = keep && own && journal_save(own);
    if (keep && own && !saved)
        job->rounds.own_flags |= JOB_JOURNAL_UNSAVED;
    if (rank->survey->ring_folder && (saved || !keep))
        journal_remove_rings(rank->survey->ring_folder, rank->rank);
    if (own && !keep)
        journal_discard(own);
}

/* By now the node's ranks and its keeper have let go of them. Rank 0 removes whatever is left. */
void remove_files_of_node(struct finishing_rank *rank)
{
    if (!(rank->job->rounds.flags & JOB_KEEP_JOURNAL) && rank->survey->node &&
        is_first_on_node(rank))
        journal_remove_retired_node(rank->job->finishing->folder, rank->survey->node);
}
