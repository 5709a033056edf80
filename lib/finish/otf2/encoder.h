/* Turns events into the files of one rank's locations. */
#pragma once

#include "finish/names/numbering.h"
#include "finish/otf2/event_file.h"
#include "finish/otf2/output.h"

/* Its fields are private, but see encoder_is_plain. */
struct event_encoder {
    struct event_file file;
    OTF2_EvtWriter *writer; /* in its stead, with an OTF2 that writes otherwise */
    OTF2_AttributeList *list;
    struct attribute attached[MAX_EVENT_ATTRIBUTES];
    uint32_t attached_count;
    struct otf2_output output;
    const char *folder;
    uint32_t rank, thread;
};

/* Any failure until the close, which must follow, goes to *error. After one, write no more. */
struct event_encoder *encoder_open(const struct finishing_job *job, uint32_t rank,
                                   struct error *error);
void encoder_close(struct event_encoder *self);

/* One location at a time, and each only once. The end returns the number of its events. */
void encoder_begin_location(struct event_encoder *self, uint32_t thread);
uint64_t encoder_end_location(struct event_encoder *self);

/* Goes with the next Enter or Leave. A signed value is given in two's complement. */
void encoder_attach(struct event_encoder *self, enum archive_attribute attribute, uint64_t value);

/* Within a location, times must not go backwards. */
void encoder_put_any(struct event_encoder *self, const struct event *event);
/* An Enter or a Leave, with what was attached. */
void encoder_put_attached(struct event_encoder *self, uint64_t ns, enum event_type type,
                          uint32_t region);

/* Whether events go to `file`, and nothing is attached. They may then be put there directly. */
static inline bool encoder_is_plain(const struct event_encoder *self)
{
    return !self->attached_count && !self->writer;
}

/* For a type that is a constant. */
ALWAYS_INLINE void encoder_put(struct event_encoder *self, uint64_t ns, enum event_type type,
                               const struct event_fields *fields)
{
    if (UNLIKELY(self->writer)) {
        /* A copy, so that the fields can stay in registers otherwise. */
        struct event_fields copy = *fields;
        encoder_put_any(self, &(struct event){ns, type, &copy, NULL, 0});
    } else {
        event_file_put(&self->file, &(struct event){ns, type, fields, NULL, 0});
    }
}

ALWAYS_INLINE void encoder_enter(struct event_encoder *self, uint64_t ns, uint32_t region,
                                 uint32_t site)
{
    if (UNLIKELY(!encoder_is_plain(self))) {
        encoder_attach(self, AT_SITE, site);
        encoder_put_attached(self, ns, EVT_ENTER, region);
    } else {
        event_file_put(&self->file,
                       &(struct event){ns, EVT_ENTER, &(struct event_fields){.handle = region},
                                       &(struct attribute){AT_SITE, site}, 1});
    }
}

ALWAYS_INLINE void encoder_leave(struct event_encoder *self, uint64_t ns, uint32_t region)
{
    if (UNLIKELY(self->attached_count))
        encoder_put_attached(self, ns, EVT_LEAVE, region);
    else
        encoder_put(self, ns, EVT_LEAVE, &(struct event_fields){.handle = region});
}
