/* The links beside a run folder. Only links that mpitrace made are ever replaced, and a link that
 * cannot be made is no error: the run folder has everything. Folders are absolute. */
#pragma once

/* A run folder's name begins like this. */
#define RUN_PREFIX "mpitrace-"
#define LATEST_LINK RUN_PREFIX "latest"

/* Several users and batch jobs may share a parent folder, so two hidden links stand beside
 * mpitrace-latest: one to each batch job's latest run and, once two users have met there, one to a
 * user's. */

/* Points all these links at the folder, and removes those of batch jobs whose run was deleted. */
void link_latest_run(const char *folder);
/* For a run that records nothing, or may not, so that no earlier run is taken for it: points those
 * of them that exist at NO_RUN, and removes the links to files whose names begin with the prefix.
 * The parent may be relative, or NULL for the current folder. */
void link_no_run(const char *parent, const char *prefix);
#define NO_RUN RUN_PREFIX "nothing-was-recorded"

/* The batch job that this process belongs to, or NULL. The caller frees these three texts. */
char *batch_job_id(void);
/* The name of that job's link, or NULL. */
char *batch_job_link(void);
char *user_link(void);

/* Links the folder's files whose names begin with the prefix, if it is still the latest run. */
void link_run_files(const char *folder, const char *prefix);
/* Removes such links, to whichever run they lead. */
void unlink_run_files(const char *folder, const char *prefix);

/* The ranks of a standalone job find their folder by a link whose name starts like this. */
#define MEETING_PREFIX ".mpitrace-job-"

/* Removes that link, which a job that died has left. */
void unlink_meeting_link(const char *folder);
