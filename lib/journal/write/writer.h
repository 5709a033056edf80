/* Writes one rank's journal. All functions are thread-safe and keep errno.
 *
 * None of them fails. Where a file cannot be written the journal goes on in memory, as a flight
 * recorder, and keeps a note of the cause. */
#pragma once

#include "base/guard.h"
#include "journal/format/definitions.h"
#include "journal/format/message_end.h"
#include "journal/format/tally.h"
#include "journal/store/folder.h"
#include "journal/write/ring.h"

#include <pthread.h>

/* With less than this, a rank's definitions and its smallest ring would overrun its share. */
enum { LEAST_SHARE_BYTES = 128 << 10 };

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

struct journal_writer;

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

/* What has been written so far, for read/reader.h, whether or not the disk took it. */
struct journal *journal_open_own(struct journal_writer *writer, struct error *error);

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
