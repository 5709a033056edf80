/* The inside of a journal's writer, for the files of this folder alone. */
#pragma once

#include "journal/write/mirror.h"
#include "journal/write/residue.h"
#include "journal/write/writer.h"

struct journal_writer {
    struct journal_options options;
    pthread_mutex_t lock;
    struct keeper_link link;
    ARRAY(struct ring *) rings;
    uint64_t rings_bytes;
    bool has_private_ring;

    uint64_t unpacked_bytes; /* the archive grows with the spool unpacked */
    struct buffer block;     /* the last one made */

    struct mirror_writer definitions;
    uint64_t spooled_definitions; /* the bytes of them that the spool may refer to */
    struct map freed_comms;
    size_t next_compaction;

    bool dropping;
    struct notes notes;         /* with their codes, which the definitions lack */
    struct note untold_refusal; /* of the spool: no news until a traced call is dropped */
    unsigned unsaved;           /* enum unsaved */
    struct residue residue;
    struct mirror_writer shown_residue;
    int64_t room_for_additions; /* in slots, until the residue is shown whole again */

    rank_list held_steps;
    struct slots sifted; /* room for those of one segment */

    struct tallies *running; /* NULL until the program asks for its figures */
};

/* The lock is held between these two, and while any function below is called. */
struct writer_guard {
    struct guard guard;
    struct journal_writer *writer;
};
struct writer_guard writer_enter(struct journal_writer *writer);
void writer_leave(struct writer_guard *guard);
/* Before the keeper hears of the rank, by the thread that will get the first ring. */
void writer_start_watch(struct journal_writer *writer);
void writer_start_dropping(struct journal_writer *writer);
void writer_set_unsaved(struct journal_writer *writer, enum unsaved what, bool unsaved);
void writer_tally_running(struct ring *ring);
/* Spools slots in place of the ring's from where its spool ends up to `to`. False if refused. */
bool ring_spool(struct ring *ring, const struct slot *slots, size_t count, uint64_t to);
void ring_sift_oldest_segment(struct ring *ring, struct ring_loss *loss);
