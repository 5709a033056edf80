/* The second pass over a rank's journal: its slots become OTF2 events. */
#ifndef MPITRACE_FINISH_EVENT_WRITER_H
#define MPITRACE_FINISH_EVENT_WRITER_H

#include "finish/otf2_output.h"

/* The call whose parts are being written. Its Leave waits until they all are. */
struct open_call {
    bool open, has_details;
    OTF2_RegionRef region;
    uint64_t end_ns;
    struct slot window_collective; /* ends after the completions inside it; or padding */
    OTF2_RmaWinRef window;
    uint64_t unpaired, ambiguous;
    bool epoch_unpaired;
};

struct open_scope {
    OTF2_RegionRef region;
    int depth; /* of a named region; -1 for a call */
};

struct known_comm {
    uint32_t id;
    struct comm_definition *definition; /* NULL if the archive lacks it */
    const struct comm_usage *usage;
};

struct event_writer {
    struct rank_work *rank;
    struct journal *journal;
    struct otf2_output output;
    OTF2_AttributeList *attributes; /* empty between events */

    OTF2_EvtWriter *events; /* NULL until the thread has one */
    struct location_report location;
    uint64_t thread, now_ns;
    struct map written_threads;
    bool in_bracket, knows_bracket_begin, after_drop;
    uint64_t bracket_begin_ns;
    ARRAY(struct open_scope) stack;
    struct open_call call;

    struct known_comm comm;
    struct known_head {
        uint64_t head;
        uint32_t region, site;
    } heads[256];
};

/* OTF2 refuses a time that goes backwards. */
static inline uint64_t advance_to(struct event_writer *self, uint64_t ns)
{
    return self->now_ns = ns > self->now_ns ? ns : self->now_ns;
}

/* Of the open call. */
void write_part(struct event_writer *self, const struct slot *slot, const struct slot *end);
/* Writes what was held back, and puts the attributes of its Leave into the list. */
void finish_parts(struct event_writer *self);

#endif
