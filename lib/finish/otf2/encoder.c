#include "finish/otf2/encoder.h"

#include "base/archive_names.h"
#include "finish/otf2/library_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct event_encoder *encoder_open(const struct finishing_job *job, uint32_t rank,
                                   struct error *error)
{
    struct event_encoder *self = allocate(1, sizeof *self);
    self->rank = rank;
    self->folder = job->draft_folder;
    self->list = library_writes_as_we_do() ? NULL : OTF2_AttributeList_New();
    if (otf2_output_open(&self->output, job, job->draft_folder, false, error)) {
        OTF2_Archive_OpenEvtFiles(self->output.archive);
        OTF2_Archive_OpenDefFiles(self->output.archive);
    }
    return self;
}

void encoder_close(struct event_encoder *self)
{
    if (self->list)
        OTF2_AttributeList_Delete(self->list);
    if (self->output.archive) {
        OTF2_Archive_CloseEvtFiles(self->output.archive);
        OTF2_Archive_CloseDefFiles(self->output.archive);
    }
    otf2_output_close(&self->output);
    free(self);
}

void encoder_begin_location(struct event_encoder *self, uint32_t thread)
{
    OTF2_LocationRef location = location_id(self->rank, thread);
    self->thread = thread;
    self->writer = self->list ? OTF2_Archive_GetEvtWriter(self->output.archive, location) : NULL;
    SCOPED char *path = format_text("%s/" ARCHIVE_NAME "/%" PRIu64 ".evt", self->folder, location);
    int fd = self->list ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int cause = fd < 0 && !self->list ? errno : 0;
    event_file_begin(&self->file, fd, self->output.event_chunk_bytes);
    self->file.cause = cause;
}

static void close_own_file(struct event_encoder *self)
{
    struct event_file *file = &self->file;
    event_file_seal(file);
    event_file_flush(file);
    if (file->fd >= 0 && close(file->fd) != 0 && !file->cause)
        file->cause = errno;
    if (file->cause)
        otf2_output_fail(&self->output, strerror(file->cause));
}

uint64_t encoder_end_location(struct event_encoder *self)
{
    OTF2_Archive *archive = self->output.archive;
    uint64_t events = self->file.events;
    if (self->writer) {
        OTF2_EvtWriter_GetNumberOfEvents(self->writer, &events);
        OTF2_Archive_CloseEvtWriter(archive, self->writer);
    } else {
        close_own_file(self);
    }
    event_file_free(&self->file);
    /* Readers want a file of local definitions, even an empty one. */
    OTF2_DefWriter *definitions =
        OTF2_Archive_GetDefWriter(archive, location_id(self->rank, self->thread));
    if (definitions)
        OTF2_Archive_CloseDefWriter(archive, definitions);
    return events;
}

void encoder_attach(struct event_encoder *self, enum archive_attribute attribute, uint64_t value)
{
    /* Only a damaged journal gives one twice. */
    for (uint32_t i = 0; i < self->attached_count; i++)
        if (self->attached[i].id == attribute) {
            otf2_output_fail(&self->output, "an event has an attribute twice");
            return;
        }
    self->attached[self->attached_count++] = (struct attribute){attribute, value};
}

void encoder_put_any(struct event_encoder *self, const struct event *event)
{
    if (self->writer)
        library_put(self->writer, self->list, event);
    else
        event_file_put(&self->file, event);
}

void encoder_put_attached(struct event_encoder *self, uint64_t ns, enum event_type type,
                          uint32_t region)
{
    encoder_put_any(self, &(struct event){ns, type, &(struct event_fields){.handle = region},
                                          self->attached, self->attached_count});
    self->attached_count = 0;
}
