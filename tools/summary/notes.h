/* What a reader must know before trusting a digest's figures, in whole sentences. */
#ifndef MPITRACE_SUMMARY_NOTES_H
#define MPITRACE_SUMMARY_NOTES_H

#include "report/json.h"
#include "tools/summary/digest.h"

typedef ARRAY(char *) note_list;

/* On what the profile lacks, and the job's own notes. */
void note_profile_gaps(note_list *notes, const struct digest *digest);
/* On what the profile counts but the archive lacks. */
void note_archive_gaps(note_list *notes, const struct digest *digest);

/* "rank 3" or "ranks 0-15,64", of a bounded length. The caller frees it. */
char *ranks_phrase(const rank_list *ranks);

/* To stdout, wrapped, and at most max_notes of them, 0 meaning all. */
void notes_print(const note_list *notes, size_t max_notes);
/* To stderr, for output that has no place for them. */
void notes_say(const note_list *notes);
json_t *notes_json(const note_list *notes);
void notes_free(note_list *notes);

#endif
