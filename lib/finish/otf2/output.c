#include "finish/otf2/output.h"

#include "base/archive_names.h"

#include <errno.h>

enum { SMALL_CHUNK_BYTES = 256 << 10, LARGE_CHUNK_BYTES = 4 << 20, BYTES_PER_MEMBER = 10 };

void otf2_output_fail(const struct otf2_output *output, const char *reason)
{
    fail(output->error, "cannot write the archive in %s: %s", output->shown_folder, reason);
}

/* On a full disk, closing a writer may return success. Only this callback sees the failure. */
static OTF2_ErrorCode keep_error(void *context, const char *file, uint64_t line,
                                 const char *function, OTF2_ErrorCode code, const char *format,
                                 va_list arguments)
{
    const struct otf2_output *output = context;
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    /* OTF2's own words for a quota that is used up are "Reserved". */
    bool from_system = code >= OTF2_ERROR_E2BIG && code <= OTF2_ERROR_EXDEV && errno;
    if (code > OTF2_SUCCESS)
        otf2_output_fail(output, from_system ? strerror(errno) : OTF2_Error_GetDescription(code));
    return code;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes a writer flush its first. Left alone it would gather 128 MiB. */
static void *grant_one_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location,
                             void **chunk, uint64_t size)
{
    const struct otf2_output *output = context;
    (void)type, (void)location;
    return *chunk ? NULL : (*chunk = output->callers_chunk ?: malloc(size));
}

static void take_chunk_back(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, bool final)
{
    const struct otf2_output *output = context;
    (void)type, (void)location, (void) final;
    if (!output->callers_chunk)
        free(*chunk);
    *chunk = NULL;
}

static OTF2_CallbackCode get_size(void *context, OTF2_CollectiveContext *comm, uint32_t *size)
{
    (void)context, (void)comm;
    *size = 2;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode get_rank(void *context, OTF2_CollectiveContext *comm, uint32_t *rank)
{
    (void)comm;
    *rank = !((const struct otf2_output *)context)->primary;
    return OTF2_CALLBACK_SUCCESS;
}

/* With plain files, all that OTF2 broadcasts is whether the primary has made the folder. */
static OTF2_CallbackCode broadcast(void *context, OTF2_CollectiveContext *comm, void *data,
                                   uint32_t count, OTF2_Type type, uint32_t root)
{
    (void)comm, (void)root;
    if (((const struct otf2_output *)context)->primary)
        return OTF2_CALLBACK_SUCCESS;
    if (count != 1 || (type != OTF2_TYPE_INT64 && type != OTF2_TYPE_UINT64))
        return OTF2_CALLBACK_ERROR;
    *(uint64_t *)data = OTF2_SUCCESS;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode unexpected(void)
{
    return OTF2_CALLBACK_ERROR;
}

#define UNEXPECTED(type) ((type)(void (*)(void))unexpected)

static bool open_archive(struct otf2_output *output, const char *folder, uint64_t definition_chunk)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {grant_one_chunk, take_chunk_back};
    static const OTF2_CollectiveCallbacks collectives = {
        .otf2_get_size = get_size,
        .otf2_get_rank = get_rank,
        .otf2_bcast = broadcast,
        .otf2_barrier = UNEXPECTED(OTF2_Collectives_Barrier),
        .otf2_gather = UNEXPECTED(OTF2_Collectives_Gather),
        .otf2_gatherv = UNEXPECTED(OTF2_Collectives_Gatherv),
        .otf2_scatter = UNEXPECTED(OTF2_Collectives_Scatter),
        .otf2_scatterv = UNEXPECTED(OTF2_Collectives_Scatterv)};
    output->other_callback = OTF2_Error_RegisterCallback(keep_error, output);
    output->archive = OTF2_Archive_Open(
        folder, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, output->event_chunk_bytes, definition_chunk,
        output->callers_chunk ? OTF2_SUBSTRATE_NONE : OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    return (output->archive &&
            OTF2_Archive_SetFlushCallbacks(output->archive, &flushing, NULL) == OTF2_SUCCESS &&
            OTF2_Archive_SetMemoryCallbacks(output->archive, &memory, output) == OTF2_SUCCESS &&
            OTF2_Archive_SetCollectiveCallbacks(output->archive, &collectives, output, NULL,
                                                NULL) == OTF2_SUCCESS) ||
           fail(output->error, "cannot open the archive in %s", output->shown_folder);
}

bool otf2_output_open(struct otf2_output *output, const struct finishing_job *job,
                      const char *folder, bool primary, struct error *error)
{
    *output = (struct otf2_output){
        .error = error, .shown_folder = job->finishing->shown_folder, .primary = primary};
    /* OTF2 gathers smaller chunks in a 4 MiB buffer, and crashes if it then cannot write that. But
     * each location costs a writer and a reader one chunk, so files that stay small get small ones.
     */
    output->event_chunk_bytes =
        job->rounds.flags & JOB_LARGE_FILES ? LARGE_CHUNK_BYTES : SMALL_CHUNK_BYTES;
    uint64_t definition_chunk = primary && (job->rounds.flags & JOB_LARGE_DEFINITIONS)
                                    ? LARGE_CHUNK_BYTES
                                    : SMALL_CHUNK_BYTES;
    /* A group must fit in one. */
    if (primary && (uint64_t)job->size * BYTES_PER_MEMBER > LARGE_CHUNK_BYTES)
        definition_chunk = OTF2_CHUNK_SIZE_MAX;
    return open_archive(output, folder, definition_chunk);
}

bool otf2_output_open_in_memory(struct otf2_output *output, char *chunk, struct error *error)
{
    *output = (struct otf2_output){.error = error,
                                   .shown_folder = "memory",
                                   .event_chunk_bytes = OTF2_CHUNK_SIZE_MIN,
                                   .callers_chunk = chunk};
    return open_archive(output, ".", OTF2_CHUNK_SIZE_MIN);
}

bool otf2_output_close(struct otf2_output *output)
{
    if (output->archive && OTF2_Archive_Close(output->archive) != OTF2_SUCCESS)
        fail(output->error, "cannot close the archive in %s", output->shown_folder);
    OTF2_Error_RegisterCallback(output->other_callback, NULL);
    return !failed(output->error);
}
