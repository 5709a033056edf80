/* The files of one rank's journal, as they lie on disk. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "journal/format/slot.h"

#include <stddef.h>

#define JOURNAL_VERSION 1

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
#define SPOOL_MARK FILE_MARK("mpt spool")
#define RESIDUE_MARK FILE_MARK("mpt residue")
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

enum { RING_SEGMENTS = 8, MAX_RINGS = 65536, MAX_POLL_SITES = 8, MAX_INTENTS = 144 };

/* The watcher renews a ring's copy at least this often. */
enum { HEARTBEAT_SECONDS = 20 };

#define NO_POSITION UINT64_MAX
#define MAX_SEGMENT_BYTES (UINT64_C(1) << 29)

/* What the disk refused, so that it is only in the process's memory. */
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
    int64_t copied_wall_ns;     /* in a copy: when the watcher made it */

    /* In ring 0 only. */
    struct gate_state gate;
    uint64_t ring_count;

    struct slot polls[MAX_POLL_SITES][2];
    struct slot intents[MAX_INTENTS];
};

enum { RING_HEADER_BYTES = 4096, MAX_WHOLE_FILE_BYTES = 1 << 30 };
static_assert(sizeof(struct ring_header) == 4048, "a new layout needs a new journal version");

static inline struct slot *ring_slot_at(const struct ring_header *header, uint64_t position)
{
    return (struct slot *)((char *)header + RING_HEADER_BYTES +
                           position % (RING_SEGMENTS * header->segment_bytes));
}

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
