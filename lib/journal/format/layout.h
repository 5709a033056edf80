/* A ring's layout, and the mark that starts each part of a journal. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "journal/format/slot.h"

#include <stddef.h>

#define JOURNAL_VERSION 2

/* Starts every file. */
struct file_mark {
    char magic[12];
    uint32_t version;
};

#define FILE_MARK(magic)                                                                           \
    (struct file_mark)                                                                             \
    {                                                                                              \
        magic, JOURNAL_VERSION                                                                     \
    }
#define DEFINITIONS_MARK FILE_MARK("mpt defs")
#define RING_MARK FILE_MARK("mpt ring")

/* Says whether a file is foreign or from a later version. */
bool check_mark(const struct file_mark *found, struct file_mark wanted, const char *path,
                struct error *error);

/* What the gate has done so far. */
struct gate_state {
    uint64_t scope, since_ticks;
    uint64_t recorded_ticks, provisional_ticks; /* up to since_ticks */
    uint64_t started;                           /* the program has opened a bracket */
};

/* With its times counted up to then. */
struct gate_state gate_advanced_to(struct gate_state gate, uint64_t ticks);

enum { RING_SEGMENTS = 8, MAX_RINGS = 65536, MAX_POLL_SITES = 8, MAX_INTENTS = 144 };

#define NO_POSITION UINT64_MAX
#define MAX_SEGMENT_BYTES (UINT64_C(1) << 29)

/* What is only in the process's private memory. */
enum unsaved { UNSAVED_RESIDUE = 1, UNSAVED_DEFINITIONS = 2 };

/* The first page of a ring. Positions count the bytes ever written to it. */
struct ring_header {
    struct file_mark mark;
    uint64_t segment_bytes;
    uint64_t head, tail;

    /* The call in progress, if call_position equals head. So the store that commits a call also
     * retires this. The intents are parts that say what it waits for; only the first MAX_INTENTS
     * are kept. After an unsuccessful poll they are still that poll's. */
    uint64_t call_position;
    struct slot call;
    uint64_t intent_count;

    /* The run of unsuccessful polls so far, while head is not past polls_position. */
    uint64_t poll_count, polls_position, last_poll;
    uint64_t thread, thread_ended;
    uint64_t bracket_end_ticks; /* 0 while the thread's last bracket is open */
    uint64_t lossy;             /* enum unsaved */
    struct anchor anchor;       /* the latest one */
    uint64_t tail_step;         /* with TRACE_SLOW_STEPS: the one that the oldest slot belongs to */

    /* In ring 0 only. */
    struct gate_state gate;
    uint64_t ring_count; /* 0 since version 2 */

    struct slot polls[MAX_POLL_SITES][2];
    struct slot intents[MAX_INTENTS];

    /* In ring 0 only, with TRACE_SLOW_STEPS. */
    uint64_t last_step;
    uint64_t first_whole_step; /* no ring has dropped a slot of it, or of a later one */
};

enum { RING_HEADER_BYTES = 4096, MAX_WHOLE_FILE_BYTES = 1 << 30 };
static_assert(sizeof(struct ring_header) == 4064, "a new layout needs a new journal version");

static inline struct slot *ring_slot_at(const struct ring_header *header, uint64_t position)
{
    return (struct slot *)((char *)header + RING_HEADER_BYTES +
                           position % (RING_SEGMENTS * header->segment_bytes));
}

/* Where the slots that follow a position without a break end: with their segment, or at the head.
 */
static inline uint64_t ring_run_end(const struct ring_header *header, uint64_t position)
{
    uint64_t end = position - position % header->segment_bytes + header->segment_bytes;
    return end < header->head ? end : header->head;
}

/* Whether its sizes and positions can belong together. */
bool ring_is_sound(const struct ring_header *header);
/* The same for what holds only while no writer is at work. */
bool ring_is_sound_at_rest(const struct ring_header *header);

/* How many of the header's intents are there to be read. */
static inline uint64_t ring_kept_intents(const struct ring_header *header)
{
    return header->intent_count < MAX_INTENTS ? header->intent_count : MAX_INTENTS;
}

/* In the residue, for each ring: what has been dropped from it. */
struct ring_loss {
    uint64_t to, calls, thread;
};

static_assert(sizeof(struct ring_loss) == sizeof(struct slot), "the residue stores it as a slot");
