/* Rank 0 moves the results into the run folder once they are whole. The anchor appears last, so no
 * reader can take a cut archive for a whole one, and the journal goes only after that. */
#include "base/archive_names.h"
#include "base/files.h"
#include "finish/names/numbering.h"
#include "finish/otf2/archive.h"
#include "finish/publishing/publication.h"
#include "finish/survey/survey.h"
#include "hpct/text_files.h"
#include "journal/write/writer.h"
#include "profile/writer.h"
#include "run/folder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Replaces the folder's entry of that name with the one in `from_folder`, or with nothing if NULL.
 */
static bool replace(const char *folder, const char *name, const char *from_folder)
{
    SCOPED char *to = format_text("%s/%s", folder, name),
                *from = from_folder ? format_text("%s/%s", from_folder, name) : NULL;
    return remove_tree(to) && (!from || rename(from, to) == 0);
}

static bool complete_archive(struct finishing_job *job, struct error *error)
{
    const char *folder = job->finishing->folder;
    SCOPED char *head = format_text("%s/head", job->draft_folder);
    return write_global_definitions(job, head, error) &&
           ((replace(folder, ARCHIVE_ANCHOR, NULL) &&
             replace(folder, ARCHIVE_NAME, job->draft_folder) &&
             replace(folder, ARCHIVE_NAME ".def", head) && replace(folder, ARCHIVE_ANCHOR, head)) ||
            fail(error, "cannot move the archive into %s: %m", job->finishing->shown_folder));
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
    if (!remove_tree(job->draft_folder) || !make_folders(events)) {
        fail(&job->publication->archive_error, "cannot write in %s: %m",
             job->finishing->shown_folder);
        job->rounds.own_flags |= JOB_NO_ARCHIVE;
    }
}

/* The draft goes in any case, which on a full disk makes room for the profile. */
void publish_archive(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    struct publication *publication = job->publication;
    if (!complete_archive(job, &publication->archive_error)) {
        job->rounds.own_flags |= JOB_NO_ARCHIVE;
        notes_add(&job->notes, NOTE(NOTE_NO_ARCHIVE, publication->archive_error.text));
    }
    remove_tree(job->draft_folder);
    SCOPED char *path = format_text("%s/" PROFILE_FILE, job->finishing->folder);
    publication->profile_writer = profile_create(path, &publication->profile_error);
}

static bool is_listed(uint32_t rank, void *ranks)
{
    return rank_list_contains(ranks, rank);
}

void publish_profile(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    struct publication *publication = job->publication;
    struct error *error = &publication->profile_error;
    const char *folder = job->finishing->folder;
    struct profile_job profile = job->numbering->profile;
    ARRAY_EACH (note, &job->notes.list)
        *ARRAY_PUSH(&profile.notes) = note->text;
    if (!publication->profile_writer ||
        !profile_close(publication->profile_writer, &profile, error) ||
        (job->numbering->with_text &&
         !profile_write_texts(folder, is_listed, (void *)&job->numbering->text_ranks, error)) ||
        (job->numbering->send_pattern && !profile_write_send_matrix(folder, error)))
        job->rounds.own_flags |= JOB_NO_PROFILE;
    ARRAY_FREE(&profile.notes);
    link_text_profiles(folder);
    if (((job->rounds.flags | job->rounds.own_flags) &
         (JOB_NO_ARCHIVE | JOB_NO_PROFILE | JOB_KEEP_JOURNAL)) ||
        !journal_folder_retire(folder))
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
    if (keep)
        return;
    if (own)
        journal_release(own);
    journal_remove_retired_rank(job->finishing->folder, rank->rank);
}
