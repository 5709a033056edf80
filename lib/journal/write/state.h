/* The inside of a journal's writer, for the files of this folder alone. */
#pragma once

#include "journal/store/files.h"
#include "journal/write/residue.h"
#include "journal/write/writer.h"

struct journal_writer {
    struct journal_options options;
    pthread_mutex_t lock;
    ARRAY(struct ring *) rings;
    uint64_t rings_bytes;
    bool has_unmapped_ring, has_small_ring; /* each gets one note */

    int spool_fd; /* -1 if there is none; holds the lock that shows the job is alive */
    uint64_t spool_bytes;
    uint64_t unpacked_bytes, next_space_check; /* the archive grows with the spool unpacked */
    struct buffer block;                       /* the last one written */

    int definitions_fd;        /* -1 once they are kept in memory */
    struct buffer definitions; /* then all of them */
    uint64_t definitions_bytes, next_reservation;
    uint64_t spooled_definitions; /* the bytes of them that the spool may refer to */
    struct map freed_comms;
    size_t next_compaction;

    bool dropping;
    struct notes notes;         /* with their codes, which the file of definitions lacks */
    struct note untold_refusal; /* of the budget: no news until a traced call is dropped */
    unsigned unsaved;           /* enum unsaved */
    struct residue residue;
    int residue_fds[2];
    uint64_t residue_generation;

    struct tallies *running; /* NULL until the program asks for its figures */
    struct watcher *watcher;
};

/* The lock is held between these two, and while any function below is called. */
struct writer_guard {
    struct guard guard;
    struct journal_writer *writer;
};
struct writer_guard writer_enter(struct journal_writer *writer);
void writer_leave(struct writer_guard *guard);
void writer_start_dropping(struct journal_writer *writer);
/* Starts dropping, with errno as the cause. */
void writer_disk_failed(struct journal_writer *writer);
void writer_set_unsaved(struct journal_writer *writer, enum unsaved what, bool unsaved);
struct journal_file writer_file(const struct journal_writer *writer, enum journal_file_kind kind,
                                uint32_t index);
void writer_reserve_ahead(const struct journal_writer *writer, int fd, uint64_t size_bytes);
bool writer_copy_ring(const struct ring *ring);
void writer_open_residue(struct journal_writer *writer, unsigned turn);
bool writer_save_residue(struct journal_writer *writer);
void writer_close_residue(struct journal_writer *writer);
/* Makes these the file of definitions. */
bool writer_store_definitions(struct journal_writer *writer, const struct buffer *all);
bool writer_read_definitions(struct journal_writer *writer, struct buffer *bytes);
void writer_tally_running(struct ring *ring);
