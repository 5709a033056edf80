/* Makes the folder for a run, with the journal folder inside. It never takes an existing one. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The caller frees the texts. `path` is absolute, or NULL with the reason in *error. */
struct run_folder {
    char *path;
    bool is_new;
    char *meeting_link; /* to remove when the job is over */
};

/* `parent` is NULL for the current folder. */
struct run_folder make_run_folder(const char *parent, struct error *error);

/* For ranks that cannot talk: the first makes the folder, and the others find it by a link that is
 * named after the launcher's job. */
struct run_folder meet_in_run_folder(const char *parent, uint32_t rank, struct error *error);
