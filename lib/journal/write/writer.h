/* Writes one rank's journal into memory, from where the node's keeper saves it. All functions are
 * thread-safe and keep errno.
 *
 * None of them fails. Where the keeper does not take the spool, the journal goes on as a flight
 * recorder, and keeps a note of the cause. */
#pragma once

#include "base/guard.h"
#include "journal/format/definitions.h"
#include "journal/format/message_end.h"
#include "journal/format/tally.h"
#include "journal/shared/contact.h"
#include "journal/store/folder.h"
#include "journal/write/ring.h"

#include <pthread.h>

/* With less than this, a rank's definitions and its smallest ring would overrun its share. */
enum { LEAST_SHARE_BYTES = 128 << 10 };

struct journal_options {
    struct keeper_contact keeper; /* its folder is the journal folder, as an absolute path */
    uint32_t rank;
    uint32_t traced_ranks; /* in the job: they share the disk */
    uint64_t ring_bytes;
    uint64_t share_bytes;     /* of the disk, for this rank's journal and its part of the archive */
    bool share_is_file_limit; /* and not TRACE_MAX_SIZE */
    bool keep_last, only_slow_steps;
    uint64_t sample_period_ns; /* 0 for none */
    uint32_t threads_before_init;
};

struct journal_writer;

/* `process` is the first definition. The options' texts must outlive the writer. Readers find the
 * journal once it has a ring, so define the functions and an alignment before that. */
struct journal_writer *journal_create(const struct journal_options *options,
                                      const struct process *process);
/* Has the journal saved for the last time. The rings stay, since other threads may still be leaving
 * a call. */
void journal_release(struct journal_writer *writer);
/* The same without the save, once the journal folder is retired. */
void journal_discard(struct journal_writer *writer);

/* Whether full segments are overwritten, as in a flight recorder, and no longer spooled. */
bool journal_is_dropping(const struct journal_writer *writer);
/* False if it lives in memory alone. */
bool journal_has_files(const struct journal_writer *writer);
/* Whether this is the job's first rank to leave without MPI_Finalize, or `otherwise` if the keeper
 * cannot tell in time. It does not touch the run folder, and is async-signal-safe. */
bool journal_departs_first(struct journal_writer *writer, bool otherwise);
/* The errno for which it has no keeper, or 0. */
int journal_keeper_failure(const struct journal_writer *writer);

/* Frees the record. */
void journal_define(struct journal_writer *writer, struct buffer record);
/* It needs no memory from malloc, unless the node has texts. */
void journal_define_path(struct journal_writer *writer, uint32_t id, const struct path_node *node);
void journal_note(struct journal_writer *writer, struct note note);
/* Lets a flight recorder drop the definition, once no slot refers to it. */
void journal_free_comm(struct journal_writer *writer, uint32_t id);

struct ring *journal_add_ring(struct journal_writer *writer);

/* With only_slow_steps, from one thread at a time. They tell of the step that has begun, of one to
 * save with its neighbours, and of the next one that no later verdict can concern. */
void journal_count_step(struct ring *first_ring, uint64_t number);
void journal_hold_step(struct journal_writer *writer, struct judged_step step);
void journal_settle_step(struct journal_writer *writer, uint64_t number, uint64_t end_ticks);

/* Tells the keeper that the calling thread has taken the ring, or gives it up. */
void journal_watch_ring(const struct ring *ring, bool is_taken);
/* Has the keeper read the machine figures now, since the gate has moved. It never waits. */
void journal_alert_watcher(struct journal_writer *writer);
/* Once recording has stopped. Waits for the last samples, but not for the disk. */
void journal_stop_watch(struct journal_writer *writer);

/* Gives slots straight to the residue, so that they push no calls out of the ring. Returns false,
 * and does nothing, unless the journal is dropping. */
bool journal_absorb(struct journal_writer *writer, const struct slot *slots, size_t count);

/* What has been written so far, for read/reader.h, whether or not the disk took it. */
struct journal *journal_open_own(struct journal_writer *writer, struct error *error);

/* Sums the calls of one function so far. */
struct tally journal_running_total(struct journal_writer *writer, unsigned function,
                                   bool with_provisional);

/* Has the keeper save now, into new files if they were deleted, and waits unless the disk stands
 * still. Returns whether the run folder now holds all that the process knows. */
bool journal_save(struct journal_writer *writer);
