/* Reads one rank's journal: finished, left by a crash, or still being written. It changes nothing.
 */
#pragma once

#include "journal/format/definitions.h"
#include "journal/format/layout.h"
#include "journal/format/packing.h"
#include "journal/format/tally.h"
#include "journal/format/timescale.h"
#include "journal/read/life.h"
#include "journal/read/ranks.h"
#include "journal/read/samples.h"
#include "journal/store/folder.h"

enum ring_source {
    RING_ITSELF, /* or a copy from after its last call */
    RING_COPY,   /* as it was at the header's anchor, which may be before the spool's end */
    RING_UNSEEN  /* only what was spooled can be read; the header is zeros */
};

struct stored_slots {
    struct state_piece piece;
    struct buffer packed; /* empty after journal_peek */
};

struct ring_view {
    struct ring_header header; /* its tail is the oldest slot that can be read */
    enum ring_source source;
    bool torn; /* a live writer was too fast: the call and its intents may not belong together */
    char *path;
    const struct ring_header *memory;
    ARRAY(struct stored_slots) pieces;
    uint64_t spill_ticks; /* when it last began a segment, or later */
    struct ring_loss loss;
    uint64_t spooled;
};

struct journal {
    char *folder; /* NULL if it is the process's own */
    uint32_t rank;
    struct definitions definitions;
    ARRAY(struct ring_view) rings; /* at least one */
    struct slots residue;
    const struct journal_version *version;
    slot_unpacker *unpack;
    char *definitions_path, *state_path;
    int state_fd;
    struct spool spool;
    uint64_t spool_bytes;           /* of whole blocks */
    uint64_t spool_size;            /* known after journal_peek too */
    struct journal_samples samples; /* after journal_peek, without the older blocks */
    struct rank_life life;
    const rank_list *kept_steps; /* if the caller sets it, all others are read as not traced */
    bool own;
    bool alive;      /* its process still runs */
    bool incomplete; /* slots are gone without a trace: a disk fault, or a live writer was faster */
};

/* The caller closes it. Returns NULL with the reason in *error. */
struct journal *journal_open(const char *folder, uint32_t rank, struct error *error);
/* The same without the spool and the residue, so it takes no longer for a large journal. It serves
 * journal_read_recent, but not journal_read. */
struct journal *journal_peek(const char *folder, uint32_t rank, struct error *error);
void journal_close(struct journal *journal);

/* An empty one, for those who open journals. */
struct journal *journal_new(const char *folder, uint32_t rank);

struct clock_readings journal_clock_readings(const struct journal *journal);

typedef void slot_visitor(const struct slot *slots, const struct slot *end, void *context);

/* Visits every slot once, a few at a time: the residue, then each ring from its oldest slot.
 * A ring starts with a THREAD or a GAP. It ends with its open run of polls, then its call in
 * progress as CALL_UNFINISHED with the first intent as PROBED, then a THREAD for NO_THREAD.
 * Parts whose call was dropped count in the profile and on their channel, but not in the trace. */
bool journal_read(struct journal *journal, slot_visitor *visit, void *context, struct error *error);

/* Visits just the slots in the last `bytes` of one ring, as far as it still has them. */
bool journal_read_recent(struct journal *journal, const struct ring_view *ring, uint64_t bytes,
                         slot_visitor *visit, void *context, struct error *error);

static inline struct sample_reader journal_sample_reader(const struct journal *journal,
                                                         uint32_t ring)
{
    return (struct sample_reader){&journal->samples, ring,
                                  .covered_ticks = journal->definitions.process.born.ticks};
}

#define NO_THREAD UINT64_MAX

static inline bool ring_view_in_call(const struct ring_view *ring)
{
    return ring->source != RING_UNSEEN && ring->header.call_position == ring->header.head &&
           ring->header.head >= ring->spooled && ring->header.head >= ring->loss.to;
}

static inline bool ring_view_in_polls(const struct ring_view *ring)
{
    return ring->header.poll_count && ring->header.head <= ring->header.polls_position &&
           ring->header.head >= ring->spooled && ring->header.head >= ring->loss.to;
}
