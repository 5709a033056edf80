/* The links beside a run folder. Only links that mpitrace made are ever replaced, and a link that
 * cannot be made is no error: the run folder has everything. Folders are absolute. */
#pragma once

/* A run folder's name begins like this. */
#define RUN_PREFIX "mpitrace-"
#define LATEST_LINK RUN_PREFIX "latest"

/* Points mpitrace-latest at the folder. */
void link_latest_run(const char *folder);

/* Links the folder's files whose names begin with the prefix, if it is still the latest run. */
void link_run_files(const char *folder, const char *prefix);
/* Removes such links, to whichever run they lead. */
void unlink_run_files(const char *folder, const char *prefix);

/* The ranks of a standalone job find their folder by a link whose name starts like this. */
#define MEETING_PREFIX ".mpitrace-job-"

/* Removes that link, which a job that died has left. */
void unlink_meeting_link(const char *folder);
