/* The two files that a node's keeper writes, as they lie on disk.
 *
 * The *log* only grows. It holds the spools of the node's ranks in chunks, and each chunk points to
 * the one before it of the same rank.
 *
 * The *state* holds all that changes, as a tree of pieces:
 *
 *     root -> directory -> a rank's index -> its definitions, residue, ring headers and slots
 *
 * A save writes its new pieces where no reader can be looking, and then the root. So the tree is
 * whole at every moment, and a piece that has not changed is not written again. */
#pragma once

#include "base/hash.h"
#include "journal/format/layout.h"

#define LOG_MARK FILE_MARK("mpt log")
#define STATE_MARK FILE_MARK("mpt state")

/* One moment on all clocks that a rank may use. */
struct node_time {
    uint64_t cycles;
    int64_t monotonic_ns, wall_ns;
};

/* The start time tells a process from a later one with its pid. */
struct process_id {
    uint64_t pid, start_time;
};

/* Before `size` bytes of whole blocks, which lie at `from` in the rank's spool. */
struct log_chunk {
    uint64_t checksum; /* of the rest of this header */
    uint64_t rank, from, size;
    uint64_t previous_offset; /* 0 for the first */
};

/* How much of a rank's spool the log has. */
struct log_receipt {
    uint64_t last_chunk_offset, spool_bytes;
};

/* These numbers are stored. */
enum piece_kind {
    PIECE_DIRECTORY = 1, /* struct state_entry for each rank */
    PIECE_INDEX,         /* struct state_piece for each piece of the kinds below */
    PIECE_DEFINITIONS,   /* their bytes from `from` up to `to` */
    PIECE_RESIDUE,       /* blocks, which add up */
    PIECE_BACKLOG,       /* the end of the spool, which the log had no room for */
    PIECE_HEADER,        /* of a ring, less its trailing zeros */
    PIECE_TORN_HEADER,   /* the same, but its call and intents may not belong together */
    PIECE_SLOTS,         /* packed: a ring's positions from `from` up to `to`, in one segment */
    PIECE_WATCH,         /* see samples.h */
    PIECE_SAMPLES,       /* blocks: the positions from `from` up to `to` of the rank's box */
    PIECE_SAMPLED_FILES
};

struct state_piece {
    uint32_t kind, ring;
    uint64_t from, to;
    uint64_t offset, size, checksum;
};

enum entry_flags {
    ENTRY_ENDED = 1,     /* or released its journal; the pieces are all that it left */
    ENTRY_ABANDONED = 2, /* it ended while it had no keeper */
    ENTRY_STOPPED = 4,
    ENTRY_COUNTS_CYCLES = 8,
    ENTRY_SETTLED = 16 /* its rings were read after its last definition was written */
};

enum { NO_WAIT_STATUS = -1 };

struct state_entry {
    uint32_t rank, flags;
    int32_t mailbox_id; /* for a keeper that takes over */
    int32_t wait_status;
    uint64_t ring_count;
    struct process_id process;
    struct node_time seen; /* if ended or abandoned; for the others the heartbeat holds */
    struct log_receipt logged;
    struct state_piece index;
};

/* It lies within one sector, so a write replaces all of it or none. */
struct state_root {
    struct file_mark mark;
    uint64_t checksum; /* of all that follows */
    uint64_t process_space;
    struct process_id keeper;
    struct node_time heartbeat; /* just before the ranks were read */
    int64_t cancelled_wall_ns;
    uint64_t suspended; /* the keeper was told that it is about to be stopped */
    uint64_t log_bytes;
    struct state_piece directory;
};

enum { STATE_ROOT_BYTES = 512 };

static_assert(sizeof(struct state_root) == 144 && sizeof(struct state_entry) == 128,
              "a new layout needs a new journal version");

static inline uint64_t root_checksum(const struct state_root *root)
{
    size_t start = offsetof(struct state_root, process_space);
    return hash_bytes(0, (const char *)root + start, sizeof *root - start);
}

static inline uint64_t chunk_checksum(const struct log_chunk *chunk)
{
    size_t start = offsetof(struct log_chunk, rank);
    return hash_bytes(0, (const char *)chunk + start, sizeof *chunk - start);
}
