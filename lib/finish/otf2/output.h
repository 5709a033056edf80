/* Opens OTF2 archives for writing. Ranks write side by side, each through a handle of its own, and
 * OTF2 itself sends no message. */
#pragma once

#include "finish/otf2/event_types.h"
#include "finish/state.h"

struct otf2_output {
    OTF2_Archive *archive;
    struct error *error;
    const char *shown_folder;
    bool primary;
    uint64_t event_chunk_bytes;
    char *callers_chunk; /* if it is in memory */
    OTF2_ErrorCallback other_callback;
};

/* The primary handle makes the folder's sub-folder, and writes the anchor when it is closed. The
 * others expect the sub-folder. Any failure until the close, which must follow, goes to *error. */
bool otf2_output_open(struct otf2_output *output, const struct finishing_job *job,
                      const char *folder, bool primary, struct error *error);
/* Makes no file. Its one writer gets the chunk, which has OTF2_CHUNK_SIZE_MIN bytes. */
bool otf2_output_open_in_memory(struct otf2_output *output, char *chunk, struct error *error);
void otf2_output_fail(const struct otf2_output *output, const char *reason);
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
