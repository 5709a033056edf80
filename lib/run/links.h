/* The links beside a run folder. Only links that mpitrace made are ever replaced, and a link that
 * cannot be made is no error: the run folder has everything. Folders are absolute. */
#ifndef MPITRACE_RUN_LINKS_H
#define MPITRACE_RUN_LINKS_H

/* Points mpitrace-latest at the folder, and removes the mpi_profile.N links of earlier runs. */
void link_latest_run(const char *folder);

/* Links the folder's mpi_profile.N files, if it is still the latest run. */
void link_text_profiles(const char *folder);

/* The ranks of a standalone job find their folder by a link whose name starts like this. */
#define MEETING_PREFIX ".mpitrace-job-"

/* Removes that link, which a job that died has left. */
void unlink_meeting_place(const char *folder);

#endif
