/* Reads the job's profile file, one rank at a time. Every reason for a failure names the file. */
#pragma once

#include "profile/profile.h"

struct profile_reader;

/* Refuses a missing, cut, foreign or newer file, and returns NULL. */
struct profile_reader *profile_open(const char *path, struct error *error);
/* Holds until profile_release. */
const struct profile_job *profile_job(const struct profile_reader *reader);
/* One of the job's ranks, which holds until the next read; NULL if its part is damaged.
 * Where the job lists a name or a site twice, rows refer to the first. */
const struct profile_rank *profile_read_rank(struct profile_reader *reader, uint32_t rank,
                                             struct error *error);
/* Accepts NULL. */
void profile_release(struct profile_reader *reader);
