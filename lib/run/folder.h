/* Finds the run folder that a command's operand means. The caller frees the results. */
#ifndef MPITRACE_RUN_FOLDER_H
#define MPITRACE_RUN_FOLDER_H

#include "base/error.h"

#define RUN_FOLDER_HELP                                                                            \
    "FOLDER is a run folder, a link to one or a file in one. The default is\n"                     \
    "mpitrace-latest, in $TRACE_DIR if that is set."

/* The absolute path of the folder, finished or not. The operand is the folder, a link to it, a file
 * in it, or a folder that holds mpitrace-latest; NULL means mpitrace-latest, in $TRACE_DIR if that
 * is set. Returns NULL with the reason in *error. */
char *find_run_folder(const char *operand, struct error *error);

/* The path of one of a finished run's files, such as ARCHIVE_ANCHOR. Returns NULL if it is missing,
 * with a reason that names `mpitrace status` and `mpitrace recover` if the job did not finish. */
char *find_run_file(const char *operand, const char *name, struct error *error);

bool folder_has(const char *folder, const char *name);

#endif
