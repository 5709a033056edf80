/* The second pass over a rank's journal: its slots become OTF2 events. */
#pragma once

#include "finish/names/references.h"
#include "finish/otf2/encoder.h"
#include "finish/otf2/locations.h"
#include "journal/format/decoder.h"

/* The call whose parts are being written. Its Leave waits until they all are. */
struct open_call {
    bool open, epoch_unpaired;
    bool has_details; /* its Leave has attributes; always so if `unpaired` or `ambiguous` counts any
                       */
    bool in_window_collective; /* which ends after the completions inside it */
    uint32_t region;
    uint64_t end_ns;
    uint32_t window, window_operation;
    uint64_t unpaired, lost, ambiguous;
    uint64_t bytes;         /* that its records do not give */
    uint64_t implied_bytes; /* what a reader takes those to be, if the Leave does not say */
};

struct open_scope {
    uint32_t region;
    int depth; /* of a named region; -1 for a call */
};

struct known_comm {
    uint32_t id;
    struct comm_definition *definition; /* NULL if the archive lacks it */
    const struct comm_reference *reference;
};

struct sample_writer {
    struct sample_reader reader; /* of the current ring */
    struct stored_sample next;
    uint64_t due_ns, end_ns; /* of what is left of that; due_ns is UINT64_MAX if there is none */
    bool is_sampled;
};

struct event_writer {
    struct finishing_rank *rank;
    struct journal *journal;
    struct timeline timeline;
    uint32_t finalize_function;
    bool has_only_whole_pairs; /* every message and request has both ends in the archive */
    struct event_encoder *encoder;
    struct profile_rank *counts;
    ARRAY(struct location_report) locations;

    uint32_t ring;    /* a location is a ring, which threads that follow each other share */
    bool in_location; /* not before the ring has an event */
    struct location_report location;
    uint64_t now_ns;
    bool in_bracket, knows_bracket_begin, after_drop;
    uint64_t bracket_begin_ns;
    uint64_t new_step; /* whose number the next Enter gets, or 0 */
    ARRAY(struct open_scope) stack;
    struct open_call call;
    struct sample_writer samples;

    struct known_comm comm; /* of the part being written */
    struct known_head {
        uint64_t head;
        uint32_t region, site;
        struct encoded_event enter;
    } heads[256];
    struct known_channel {
        uint64_t comm_and_peer; /* as a part has them */
        enum event_type type;
        struct encoded_event record; /* with 0 for the tag, the bytes and the request */
    } channels[128];
};

struct known_head look_up_head(struct event_writer *self, const struct slot *slot);

void start_samples_of_ring(struct event_writer *self, uint32_t ring);
void start_samples_of_location(struct event_writer *self);
/* From now_ns on, during which the thread stays in its call or outside all. */
void write_samples_until(struct event_writer *self, uint64_t until_ns);

/* OTF2 refuses a time that goes backwards. */
ALWAYS_INLINE uint64_t advance_to(struct event_writer *self, uint64_t ns)
{
    if (UNLIKELY(self->samples.due_ns < ns))
        write_samples_until(self, ns);
    return self->now_ns = ns > self->now_ns ? ns : self->now_ns;
}

/* Of the open call, up to the next event or boundary, which it returns. */
const struct slot *write_parts(struct event_writer *self, const struct slot *slot,
                               const struct slot *end);
/* Writes what was held back, and attaches the attributes of its Leave. */
void finish_parts(struct event_writer *self);
