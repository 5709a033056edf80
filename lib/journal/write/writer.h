/* Writes one rank's journal. All functions are thread-safe and keep errno.
 *
 * None of them fails. Where a file cannot be written the journal goes on in memory, as a flight
 * recorder, and keeps a note of the cause. */
#ifndef MPITRACE_JOURNAL_WRITE_WRITER_H
#define MPITRACE_JOURNAL_WRITE_WRITER_H

#include "base/guard.h"
#include "journal/format/definitions.h"
#include "journal/write/residue.h"
#include "journal/write/ring.h"

#include <pthread.h>

struct journal_options {
    const char *folder;      /* the journal folder, which must exist; NULL to stay in memory */
    const char *ring_folder; /* NULL to map the rings in `folder` */
    bool rings_in_memory;    /* no folder is safe to map */
    uint32_t rank;
    uint32_t traced_ranks; /* in the job: they share the disk */
    uint64_t ring_bytes;
    uint64_t share_bytes;     /* of the disk, for this rank's journal and its part of the archive */
    bool share_is_file_limit; /* and not TRACE_MAX_SIZE */
    bool keep_last;
};

struct journal_writer {
    struct journal_options options;
    pthread_mutex_t lock;
    ARRAY(struct ring *) rings;
    uint64_t rings_bytes;
    bool has_unmapped_ring, has_small_ring; /* each is noted once */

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

/* `process` is the first definition. The options' texts must outlive the writer. Readers find the
 * journal once it has a ring, so define the functions and an alignment before that. */
struct journal_writer *journal_create(const struct journal_options *options,
                                      const struct process *process);
/* Leaves the files. The rings stay mapped, since other threads may still be leaving a call. */
void journal_release(struct journal_writer *writer);

/* Whether full segments are overwritten, as in a flight recorder, and no longer spooled. */
bool journal_is_dropping(const struct journal_writer *writer);
/* False if it lives in memory alone. */
bool journal_has_files(const struct journal_writer *writer);

/* Frees the record. */
void journal_define(struct journal_writer *writer, struct buffer record);
void journal_note(struct journal_writer *writer, struct note note);
/* Lets a flight recorder drop the definition, once no slot refers to it. */
void journal_free_comm(struct journal_writer *writer, uint32_t id);

struct ring *journal_add_ring(struct journal_writer *writer);

/* Gives slots straight to the residue, so that they push no calls out of the ring. Returns false,
 * and does nothing, unless the journal is dropping. */
bool journal_absorb(struct journal_writer *writer, const struct slot *slots, size_t count);

/* Sums the calls of one function so far. */
struct tally journal_running_total(struct journal_writer *writer, unsigned function,
                                   bool with_provisional);

/* Where the rings are outside the run folder: a thread that copies them there when they stall. */
void journal_start_watcher(struct journal_writer *writer);
void journal_stop_watcher(struct journal_writer *writer);

/* Copies the rings that are not in the run folder there. Returns whether all now are. */
bool journal_copy_rings(struct journal_writer *writer);
/* The same, and writes what the disk refused earlier or has lost. Returns whether the run folder
 * now holds all that the process knows. */
bool journal_save(struct journal_writer *writer);

/* For this folder's own files. They hold the lock between these two. */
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
/* A descriptor that holds the lock, or -1. */
int writer_create_spool(const struct journal_options *options);
void writer_reserve_ahead(const struct journal_writer *writer, int fd, uint64_t size_bytes);
bool writer_copy_ring(const struct ring *ring);
void writer_open_residue(struct journal_writer *writer, unsigned turn);
bool writer_save_residue(struct journal_writer *writer);
void writer_close_residue(struct journal_writer *writer);
/* Makes these the file of definitions. */
bool writer_store_definitions(struct journal_writer *writer, const struct buffer *all);
bool writer_read_definitions(struct journal_writer *writer, struct buffer *bytes);
void writer_tally_running(struct ring *ring);

#endif
