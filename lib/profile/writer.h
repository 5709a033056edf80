/* Writes the job's profile file. Each rank encodes its own part, and one rank appends them all. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct profile_writer;

void profile_encode_rank(const struct profile_rank *rank, struct buffer *encoded);

/* Returns NULL with the reason in *error. */
struct profile_writer *profile_create(const char *path, struct error *error);
/* Ranks may come in any order, and one that never comes is stored as absent.
 * A failure is reported by profile_close. */
void profile_append(struct profile_writer *writer, const void *encoded_rank, size_t size);
/* Adds the job's part and frees the writer. The file appears under its name only if it is whole. */
bool profile_close(struct profile_writer *writer, const struct profile_job *job,
                   struct error *error);
