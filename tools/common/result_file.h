/* A file that a tool makes from a run. It appears whole or not at all, and replaces only an earlier
 * file of its own kind. */
#pragma once

#include "base/draft.h"

#include <stdio.h>

struct result_file {
    FILE *out;
    const char *name;
    struct draft draft; /* all zeros for standard output, a pipe or a device */
};

/* The name of the folder that holds an anchor file, followed by a suffix. The caller frees it. */
char *name_after_run(const char *anchor_path, const char *suffix);

/* The name "-" is standard output. Files of its kind begin with the signature; or, if that begins
 * with "*", their first line matches it as a pattern of ksh. The name must outlive the file.
 * Returns false with the reason in *error. One file may be open at a time. */
bool result_file_open(struct result_file *file, const char *name, const char *signature,
                      struct error *error);
/* Gives the file its name, unless *error holds a failure or a write has failed. */
bool result_file_close(struct result_file *file, struct error *error);
