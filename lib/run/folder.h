/* The files of a run folder, and what they say about its job. */
#pragma once

#include "base/archive_names.h"
#include "base/error.h"

/* It also holds the archive (base/archive_names.h) and, until that is known to be whole, the
 * journal (journal/store/folder.h). */
#define PROFILE_FILE "profile.mpt"
/* How the job died. Only recover writes it. */
#define FINDINGS_FILE "status.json"

enum run_state {
    RUN_UNFINISHED, /* it has a journal: the job is running, or died */
    RUN_FINISHED,   /* it has an archive, and no journal */
    RUN_MISSING     /* it has neither, and *error says so */
};

/* As of this moment: a running job may finish at any time. */
enum run_state run_state(const char *folder, struct error *error);

/* Whether the folder has an entry of that name, such as ARCHIVE_ANCHOR. */
bool folder_has(const char *folder, const char *name);
bool is_folder(const char *path);
