#include "finish/otf2/encoder.h"

struct event_encoder {
    struct otf2_output output;
    uint32_t rank, thread;
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes, *sample_attributes;
    bool has_attributes;
};

struct event_encoder *encoder_open(const struct finishing_job *job, uint32_t rank,
                                   struct error *error)
{
    struct event_encoder *self = allocate(1, sizeof *self);
    self->rank = rank;
    if (otf2_output_open(&self->output, job, job->draft_folder, false, error)) {
        OTF2_Archive_OpenEvtFiles(self->output.archive);
        OTF2_Archive_OpenDefFiles(self->output.archive);
        self->attributes = OTF2_AttributeList_New();
        self->sample_attributes = OTF2_AttributeList_New();
    }
    return self;
}

void encoder_close(struct event_encoder *self)
{
    if (self->attributes) {
        OTF2_AttributeList_Delete(self->attributes);
        OTF2_AttributeList_Delete(self->sample_attributes);
        OTF2_Archive_CloseEvtFiles(self->output.archive);
        OTF2_Archive_CloseDefFiles(self->output.archive);
    }
    otf2_output_close(&self->output);
    free(self);
}

void encoder_begin_location(struct event_encoder *self, uint32_t thread)
{
    self->thread = thread;
    self->writer = OTF2_Archive_GetEvtWriter(self->output.archive, location_id(self->rank, thread));
}

uint64_t encoder_end_location(struct event_encoder *self)
{
    OTF2_Archive *archive = self->output.archive;
    uint64_t events = 0;
    if (!self->writer)
        return 0;
    OTF2_EvtWriter_GetNumberOfEvents(self->writer, &events);
    OTF2_Archive_CloseEvtWriter(archive, self->writer);
    /* Readers want a file of local definitions, even an empty one. */
    OTF2_DefWriter *definitions =
        OTF2_Archive_GetDefWriter(archive, location_id(self->rank, self->thread));
    if (definitions)
        OTF2_Archive_CloseDefWriter(archive, definitions);
    return events;
}

void encoder_attach(struct event_encoder *self, enum archive_attribute attribute, uint64_t value)
{
    self->has_attributes = true;
    if (attribute == AT_UNFINISHED)
        OTF2_AttributeList_AddUint8(self->attributes, attribute, value);
    else if (attribute == AT_PEER || attribute == AT_TAG)
        OTF2_AttributeList_AddInt64(self->attributes, attribute, (int64_t)value);
    else if (attribute == AT_COMMUNICATOR || attribute == AT_MEETING_COMMUNICATOR)
        OTF2_AttributeList_AddCommRef(self->attributes, attribute, value);
    else
        OTF2_AttributeList_AddUint64(self->attributes, attribute, value);
}

/* Writing an event empties its list of attributes. */
void encoder_enter(struct event_encoder *self, uint64_t ns, uint32_t region, uint32_t site)
{
    self->has_attributes = false;
    OTF2_AttributeList_AddAttribute(self->attributes, AT_SITE, OTF2_TYPE_SOURCE_CODE_LOCATION,
                                    (OTF2_AttributeValue){.sourceCodeLocationRef = site});
    OTF2_EvtWriter_Enter(self->writer, self->attributes, ns, region);
}

void encoder_leave(struct event_encoder *self, uint64_t ns, uint32_t region)
{
    OTF2_AttributeList *attributes = self->has_attributes ? self->attributes : NULL;
    self->has_attributes = false;
    OTF2_EvtWriter_Leave(self->writer, attributes, ns, region);
}

#define PUT(type, Record, ...)                                                                     \
    case type:                                                                                     \
        OTF2_EvtWriter_##Record(self->writer, NULL, ns, ##__VA_ARGS__);                            \
        break;

void encoder_put(struct event_encoder *self, uint64_t ns, enum event_type type,
                 const struct event_fields *event)
{
    switch (type) {
        EVENT_TYPES(PUT, *event)
    }
}

void encoder_sample(struct event_encoder *self, uint64_t ns, struct sample_fields sample)
{
    if (sample.has_duration)
        OTF2_AttributeList_AddUint64(self->sample_attributes, AT_DURATION, sample.duration_ns);
    OTF2_EvtWriter_CallingContextSample(self->writer, self->sample_attributes, ns, sample.context,
                                        sample.unwind_distance, sample.generator);
}
