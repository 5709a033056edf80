/* Finds the run that a command's operand means. The caller frees the paths that it is given;
 * NULL comes with a reason in *error. */
#pragma once

#include "base/error.h"

#define RUN_FOLDER_HELP                                                                            \
    "FOLDER is a run folder, a link to one or a file in one. The default is\n"                     \
    "your latest run, in $TRACE_DIR if that is set; in a batch job, that job's."

/* The absolute path of the folder, finished or not. The operand is the folder, a link to it, a file
 * in it, or a folder that holds mpitrace-latest; NULL means $TRACE_DIR or the current folder. Of
 * the runs in such a folder it takes the latest of this batch job, or else of this user. If it
 * takes anyone else's, it says so. */
char *find_run_folder(const char *operand, struct error *error);

/* The path of one of a finished run's files, such as PROFILE_FILE. If it is missing because the job
 * did not finish, the reason names `mpitrace status` and `mpitrace recover`. */
char *find_run_file(const char *operand, const char *name, struct error *error);

/* The anchor file of the run's archive. The operand may also be any OTF2 anchor, or its folder. */
char *find_run_archive(const char *operand, struct error *error);

/* The anchor in a folder. Any other path is taken for an anchor itself. */
char *find_anchor_file(const char *path, struct error *error);

enum operand_kind {
    OPERAND_RUN,     /* a run folder, or its archive */
    OPERAND_ARCHIVE, /* an OTF2 archive without a profile, such as another tracer's */
    OPERAND_OTHER    /* any other file, even in a run folder; any other folder; or nothing */
};

enum operand_kind operand_kind(const char *operand);
