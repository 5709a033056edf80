/* Opens OTF2 archives for writing. Ranks write side by side, each through a handle of its own, and
 * OTF2 itself sends no message. */
#pragma once

#include "finish/state.h"

#include <otf2/otf2.h>

/* Attribute ids, the same in every archive. */
enum archive_attribute {
    AT_SITE,
    AT_CALLS,
    AT_TIME_IN_CALLS,
    AT_UNFINISHED,
    AT_PEER,
    AT_TAG,
    AT_BYTES,
    AT_COMMUNICATOR,
    AT_UNPAIRED,
    AT_LOST,
    AT_AMBIGUOUS,
    AT_MEETING,
    AT_MEETING_COMMUNICATOR,
    AT_STEP,
    AT_DURATION,
    AT_IDLE_BETWEEN_CALLS,
    AT_WORK_BETWEEN_CALLS
};

struct otf2_output {
    OTF2_Archive *archive;
    struct error *error;
    const char *shown_folder;
    bool primary;
    OTF2_ErrorCallback other_callback;
};

/* The primary handle makes the folder's sub-folder, and writes the anchor when it is closed. The
 * others expect the sub-folder. Any failure until the close, which must follow, goes to *error. */
bool otf2_output_open(struct otf2_output *output, const struct finishing_job *job,
                      const char *folder, bool primary, struct error *error);
bool otf2_output_close(struct otf2_output *output);

static inline OTF2_LocationRef location_id(uint32_t rank, uint32_t thread)
{
    return (uint64_t)thread << 32 | rank;
}

/* otf2-print finds the side of an inter-communicator by looking for the location in its groups, and
 * those hold only master threads. With world ranks it need not know the side. */
static inline bool has_world_ranks(const struct finishing_job *job,
                                   const struct comm_definition *comm)
{
    return comm->remote.count && (job->rounds.flags & JOB_HAS_THREADS);
}
