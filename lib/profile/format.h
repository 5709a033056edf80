/* The bytes of the profile file, as docs/profile-format.md describes them. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

#include <assert.h>

#define PROFILE_MAGIC "\x89MPTPROF\r\n\x1a\n"
#define PROFILE_JOB_OWNER UINT32_MAX
enum { PROFILE_VERSION = 2, PROFILE_MAX_PART_BYTES = 1 << 30 };

/* The numbers of these two are little-endian. */
struct profile_header {
    char magic[sizeof PROFILE_MAGIC - 1];
    uint32_t version;
};

struct profile_frame {
    uint32_t owner, size_bytes, checksum;
};

static_assert(sizeof(struct profile_header) == 16 && sizeof(struct profile_frame) == 12,
              "a new layout needs a new profile version");

struct profile_header profile_header(void);
/* What precedes a part in the file. The owner is a rank, or PROFILE_JOB_OWNER. */
struct profile_frame profile_frame(uint32_t owner, const void *part, size_t size);

void profile_encode_job(const struct profile_job *job, struct buffer *encoded);

/* Both return false unless the part is exactly one value whose indices are all in range. Texts
 * point into the part. A rank's arrays are reused; the caller frees them in either case. */
bool profile_decode_job(struct cursor part, struct profile_job *job);
bool profile_decode_rank(struct cursor part, const struct profile_job *job,
                         struct profile_rank *rank);
