/* What a rank and its keeper share. Each field has one writer, and neither side takes a lock, so
 * either may be killed at any instruction.
 *
 * A rank has a *mailbox*. It tells where the rank's rings, definitions and residue lie, and it ends
 * in the *outbox*: the blocks of the spool that the log does not have yet.
 * A keeper has a *board*, on which all its ranks see how it is doing. */
#pragma once

#include "base/buffer.h"
#include "journal/format/node_layout.h"
#include "journal/shared/area.h"
#include "journal/shared/watch.h"

#define SHARED_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define SHARED_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

enum { MAX_AREAS = 32, OUTBOX_CELLS = 256, LARGE_WRITE_BYTES = 1 << 20 };

/* In one of a rank's areas. Area 0 starts with the mailbox, so all zeros stands for nowhere. */
struct shared_place {
    uint64_t area, offset;
};

static inline bool is_shared(struct shared_place place)
{
    return place.area || place.offset;
}

enum mirror_kind { MIRROR_DEFINITIONS, MIRROR_RESIDUE, MIRRORS };

/* Bytes that grow at their end, or are replaced as a whole by way of the other copy. */
struct mirror {
    uint64_t version; /* its lowest bit picks the copy; 0 while there is none */
    struct mirror_copy {
        struct shared_place place;
        uint64_t size;
    } copies[2];
};

enum journal_release { NOT_RELEASED, RELEASED_TO_SAVE, RELEASED_AS_SPENT };

enum departure_order { DEPARTS_UNANSWERED, DEPARTS_FIRST, DEPARTS_LATER, DEPARTS_IN_DOUBT };

/* Only the keeper has the token attached, so that area exists for as long as the keeper does. */
struct keeper_address {
    int32_t pid, board_id, token_id;
};

/* How much the log has of a rank. */
struct rank_receipt {
    struct log_receipt spool;
    struct sample_receipt samples;
};

struct mailbox {
    /* The rank writes these. */
    uint32_t journal_version, rank, counts_cycles;
    uint32_t save_requests, release, departs;
    uint32_t area_count, ring_count;
    int32_t area_ids[MAX_AREAS];
    uint64_t reserve_bytes; /* of the disk, for its part of the state */
    struct mirror mirrors[MIRRORS];
    uint64_t spool_bytes; /* of whole blocks, in the log or the outbox */
    /* The spool's nth stretch of cell_bytes lies in the cell cells[n % OUTBOX_CELLS]. The rank
     * takes the lowest free cell, so it touches more memory only while the keeper is behind. */
    uint64_t cell_bytes;
    uint8_t cells[OUTBOX_CELLS];

    /* The keeper writes these. */
    struct keeper_address keeper;
    uint64_t receipt_count; /* its lowest bit picks the receipt */
    struct rank_receipt receipts[2];
    uint32_t attached_areas, answered_requests, last_save_failed, ever_saved, let_go;
    uint32_t departure_order;

    struct watch watch;

    /* The rank's again, and last since few of them are ever touched. */
    struct shared_ring {
        struct shared_place place;
        uint64_t wanted_from; /* the spool has all before this position */
    } rings[MAX_RINGS];
    char outbox[];
};

struct keeper_board {
    uint32_t bell, area_bell; /* ranks raise them to be saved, and for all that needs no disk */
    uint32_t progress;        /* the keeper raises it after each step */
    uint32_t local;           /* the run folder is on a disk of this node */
    int32_t failure;          /* the errno of its last attempt to write, or 0 */
    int32_t log_fd;           /* by which a log that was deleted can still be read */
    int64_t stalled_after_ns; /* while it waits for the disk: when that is too long; else 0 */
    uint64_t room_bytes;      /* as disk_room */
};

/* Whether trying again is no use until somebody makes room. */
bool is_lack_of_room(int failure);

struct rank_receipt mailbox_receipt(const struct mailbox *mailbox);
void mailbox_give_receipt(struct mailbox *mailbox, struct rank_receipt receipt);

static inline size_t mailbox_size(uint64_t cell_bytes)
{
    return sizeof(struct mailbox) + OUTBOX_CELLS * cell_bytes;
}

/* One cell is spare, since the oldest may be partly used. */
static inline uint64_t outbox_capacity(const struct mailbox *mailbox)
{
    return (OUTBOX_CELLS - 1) * mailbox->cell_bytes;
}

uint64_t outbox_waiting_bytes(const struct mailbox *mailbox);
/* Whether it holds enough for a large write, so that the keeper should not wait for its next save.
 */
bool outbox_is_due(const struct mailbox *mailbox);
/* There must be room. */
void outbox_put(struct mailbox *mailbox, const void *bytes, size_t size);
/* Appends a part of the spool that had no receipt when the rank last put something. */
void outbox_get(const struct mailbox *mailbox, uint64_t from, uint64_t to, struct buffer *bytes);
