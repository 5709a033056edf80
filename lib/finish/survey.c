/* The first pass over a rank's journal: its profile, what it refers to, and what it must agree on
 * with other ranks. */
#include "base/files.h"
#include "base/hash.h"
#include "finish/work.h"
#include "journal/format/message_end.h"
#include "journal/write/writer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under 4 MiB of events for certain. */
enum { SMALL_SLOT_COUNT = 32768, RECENT_CHANNELS = 64 };

struct recent_channel {
    struct envelope envelope;
    enum direction direction;
    uint64_t hash;
    size_t digest; /* its number plus 1 */
};

struct surveyor {
    struct rank_work *rank;
    struct journal *journal;
    uint64_t slot_count, recent_heads[256];
    bool has_first;
    uint32_t recent_comm_id;
    struct comm_usage *recent_comm;
    struct recent_channel recent_channels[RECENT_CHANNELS];
};

static void use(struct rank_work *rank, enum entry_kind kind, uint64_t number, enum use how)
{
    uint64_t key = usage_key(kind, number);
    ((struct usage *)map_at(&rank->usages, &key, NULL))->uses |= how;
}

static struct comm_usage *use_comm(struct surveyor *self, uint32_t id)
{
    if (id != self->recent_comm_id) {
        self->recent_comm_id = id;
        self->recent_comm = comm_defined(&self->journal->definitions, id)
                                ? map_at(&self->rank->comms, &id, NULL)
                                : NULL;
    }
    return self->recent_comm;
}

static void note_time(struct surveyor *self, uint64_t begin, uint64_t end, bool traced)
{
    struct rank_work *rank = self->rank;
    if (traced && (!self->has_first || ticks_between(rank->first_ticks, begin) < 0)) {
        rank->first_ticks = begin;
        self->has_first = true;
    }
    if (ticks_between(rank->last_ticks, end) > 0)
        rank->last_ticks = end;
}

static void survey_event(struct surveyor *self, const struct slot *slot, bool traced)
{
    struct rank_work *rank = self->rank;
    enum slot_kind kind = slot_kind(slot);
    note_time(self, event_begin(slot), event_begin(slot) + event_duration(slot), traced);
    rank->figures.unfinished_calls += kind == SLOT_CALL_UNFINISHED;
    if (!traced)
        return;
    rank->has_events = true;
    uint64_t *recent = &self->recent_heads[slot->head * HASH_MULTIPLIER >> 56];
    if (kind == SLOT_REGION_ENTER || kind == SLOT_REGION_LEAVE || kind == SLOT_MARKER)
        use(rank, kind == SLOT_MARKER ? ENTRY_MARKER : ENTRY_REGION, event_region(slot), USE_TRACE);
    else if (*recent != slot->head)
        use(rank, ENTRY_FUNCTION, event_function(slot), USE_TRACE);
    if (*recent != slot->head)
        use(rank, ENTRY_SITE, event_site(slot), USE_TRACE);
    *recent = slot->head;
}

/* If both sides' sums agree and nothing is irregular, every message between them pairs. */
static void digest_message(struct surveyor *self, const struct message_end *end)
{
    struct envelope envelope = end->envelope;
    size_t at =
        (envelope.comm + 2 * (envelope.peer + 7 * (uint32_t)envelope.tag) + end->direction) %
        RECENT_CHANNELS;
    struct recent_channel *recent = &self->recent_channels[at];
    struct map *digests = &self->rank->digests;
    if (!recent->digest || recent->direction != end->direction ||
        memcmp(&recent->envelope, &envelope, sizeof envelope) != 0) {
        const struct comm_definition *comm =
            comm_defined(&self->journal->definitions, envelope.comm);
        if (!comm || (uint32_t)envelope.peer >= self->rank->job->size)
            return;
        const char *value = map_at(digests, &(uint32_t){2 * envelope.peer + end->direction}, NULL);
        *recent =
            (struct recent_channel){envelope, end->direction, hash_mix(comm->name, envelope.tag),
                                    map_number(digests, value) + 1};
    }
    struct digest *digest = map_value(digests, recent->digest - 1);
    digest->sum += recent->hash;
    digest->traced += end->id != 0;
    digest->with_sizes |= end->bytes == UNKNOWN_BYTES;
    digest->irregular |= digest->with_sizes || !end->id || end->first_place != end->last_place;
}

static void survey_traced_part(struct surveyor *self, const struct slot *slot,
                               const struct slot *end)
{
    struct rank_work *rank = self->rank;
    struct envelope envelope = part_envelope(slot);
    struct comm_usage *comm = use_comm(self, envelope.comm);
    const struct slot *transfer;
    switch (slot_kind(slot)) {
    case SLOT_ICOLLECTIVE:
    case SLOT_COLLECTIVE_DONE:
        transfer = slot_companion(slot, end, SLOT_TRANSFER);
        if (transfer && id_set_toggle(&rank->lone, part_id(transfer)) && comm)
            ranges_add(&comm->collectives, part_id(slot));
        break;
    case SLOT_COLLECTIVE:
        if (comm)
            ranges_add(&comm->collectives, part_id(slot));
        break;
    case SLOT_EPOCH:
        use_comm(self, envelope.peer);
        break;
    case SLOT_SEND:
    case SLOT_RECV:
    case SLOT_VOLUME:
    case SLOT_RECV_UNPAIRED:
    case SLOT_PROBED:
        break;
    default:
        id_set_toggle(&rank->lone, part_id(slot));
    }
}

static void survey_slots(const struct slot *slots, const struct slot *end, void *context)
{
    struct surveyor *self = context;
    struct rank_work *rank = self->rank;
    tallies_fold(&rank->tallies, slots, end);
    self->slot_count += end - slots;
    for (const struct slot *slot = slots; slot < end; slot++) {
        enum slot_kind kind = slot_kind(slot);
        bool traced = rank->traced && slot_scope(slot) == SCOPE_TRACE;
        struct message_end message;
        if (kind >= SLOT_CALL && kind <= SLOT_MARKER) {
            survey_event(self, slot, traced);
        } else if (kind == SLOT_BRACKET) {
            note_time(self, slot->b, slot->b, traced);
        } else if (kind == SLOT_THREAD || kind == SLOT_GAP) {
            if (slot->b < UINT32_MAX && slot->b >= rank->figures.threads)
                rank->figures.threads = slot->b + 1;
            rank->has_gap |= kind == SLOT_GAP;
            rank->figures.dropped_calls += kind == SLOT_GAP && rank->traced ? slot->a : 0;
        } else if (rank->traced && slot_is_part(slot)) {
            if (traced)
                survey_traced_part(self, slot, end);
            if (opens_or_settles_receive(slot))
                id_set_toggle(&rank->unsettled, part_id(slot));
            if (message_end_of(slot, end, &message))
                digest_message(self, &message);
            if (kind == SLOT_FORGOTTEN) {
                rank->has_gap = true;
                describe_note(rank, NOTE(NOTE_CHANNELS_FORGOTTEN));
            }
        }
    }
}

static void use_profile_rows(struct rank_work *rank)
{
    for (size_t i = 0; i < rank->tallies.map.count; i++) {
        uint64_t site;
        bool provisional;
        struct profile_row row = tally_row(&rank->tallies, i, &site, &provisional);
        enum use how = provisional ? USE_PROVISIONAL : USE_PROFILE;
        if (row.kind > ROW_MARKER)
            continue;
        use(rank, ENTRY_SITE, site, how);
        if (row.kind == ROW_CALL)
            use(rank, ENTRY_FUNCTION, row.function, how);
        if (row.region)
            use(rank, ENTRY_REGION, row.region, how);
    }
}

static void note_missing_rings(struct rank_work *rank, const struct journal *journal)
{
    bool copies_are_final = journal->definitions.ending & ENDED_WITH_COPIES;
    ARRAY_EACH (ring, &journal->rings) {
        if (ring->source == RING_ITSELF || (ring->source == RING_COPY && copies_are_final))
            continue;
        describe_note(rank, ring->source == RING_COPY ? NOTE(NOTE_RING_ONLY_COPIED)
                                                      : NOTE(NOTE_RING_GONE));
        rank->job->own_flags |= JOB_KEEP_JOURNAL;
        rank->has_gap |= journal->rings.count > 1;
    }
    rank->lost_calls = journal->incomplete;
    if (journal->incomplete)
        describe_note(rank, NOTE(NOTE_CALLS_LOST));
    if (!journal->own && (journal->rings.items[0].header.lossy & UNSAVED_DEFINITIONS))
        describe_note(rank, NOTE(NOTE_DEFINITIONS_LOST));
    /* A thread that was cut off in a send may have come before another's. */
    rank->has_gap |= journal->rings.count > 1 && rank->figures.unfinished_calls;
}

/* A full disk is the whole job's fault, and shows when the events are written. */
static bool can_write_in(const char *folder, uint32_t rank)
{
    char *path = format_text("%s/%u.probe", folder, rank);
    bool made = replace_file(path, "", 0) || errno == ENOSPC || errno == EDQUOT;
    int cause = errno;
    unlink(path);
    free(path);
    errno = cause;
    return made;
}

static bool survey_journal(struct rank_work *rank, struct journal *journal)
{
    struct job_work *job = rank->job;
    const struct definitions *definitions = &journal->definitions;
    if (definitions->process.world_size != job->size)
        return fail(&rank->error, "the journal of rank %u is from a job of %u ranks, not %u",
                    rank->rank, definitions->process.world_size, job->size);
    rank->traced = rank->can_write && !(definitions->ending & ENDED_WITHOUT_TRACE);
    rank->gate = journal->rings.items[0].header.gate;
    rank->last_ticks = definitions->alignments.items[0].anchor.ticks;
    struct surveyor surveyor = {.rank = rank, .journal = journal};
    if (!journal_read(journal, survey_slots, &surveyor, &rank->error))
        return false;
    ARRAY_EACH (ring, &journal->rings)
        if (ring->source != RING_UNSEEN)
            note_time(&surveyor, 0, ring->header.anchor.ticks, false);
    if (rank->gate.since_ticks)
        note_time(&surveyor, 0, rank->gate.since_ticks, false);
    use_profile_rows(rank);
    note_missing_rings(rank, journal);
    job->own_flags |= (rank->gate.started ? JOB_STARTED : 0) |
                      (surveyor.slot_count > SMALL_SLOT_COUNT ? JOB_LARGE_FILES : 0);
    rank->figures.ending =
        definitions->ending & ENDED_IN_FINALIZE ? ENDING_FINALIZED : ENDING_CUT_SHORT;
    rank->figures.host = copy_text(definitions->process.host);
    rank->clock_identity = definitions->process.clock_identity;
    if (definitions->process.ring_folder[0])
        rank->ring_folder = copy_text(definitions->process.ring_folder);
    describe(rank, journal);
    return true;
}

static void leave_out(struct rank_work *rank)
{
    struct job_work *job = rank->job;
    struct error error = rank->error;
    bool can_write = rank->can_write;
    rank_free(rank);
    rank_start(rank, job, rank->rank);
    rank->can_write = can_write;
    describe_note(rank, NOTE(NOTE_RANK_LEFT_OUT, error.text));
    job->own_flags |= JOB_KEEP_JOURNAL;
}

/* A rank that was killed while it set up has no definitions, and nothing in its spool. */
static bool has_left_a_journal(const char *folder, uint32_t rank)
{
    char *definitions = format_text(DEFINITIONS_FILE, folder, rank),
         *spool = format_text(SPOOL_FILE, folder, rank);
    struct stat status;
    bool found = stat(definitions, &status) == 0 || errno != ENOENT ||
                 (stat(spool, &status) == 0 && status.st_size > (off_t)sizeof(struct file_mark));
    free(definitions);
    free(spool);
    return found;
}

void survey(struct rank_work *rank)
{
    struct job_work *job = rank->job;
    const struct finishing *finishing = job->finishing;
    rank->present = finishing->own || has_left_a_journal(job->journal_folder, rank->rank);
    rank->can_write = !finishing->own || (job->flags & JOB_NO_ARCHIVE) ||
                      can_write_in(job->draft_folder, rank->rank);
    if (!rank->can_write)
        describe_note(rank, NOTE(NOTE_EVENTS_UNWRITABLE, finishing->shown_folder));
    if (!rank->can_write && finishing->own->spool_fd >= 0)
        job->own_flags |= JOB_KEEP_JOURNAL;
    struct journal *journal = rank_journal(rank);
    if (journal)
        survey_journal(rank, journal);
    journal_close(journal);
    if (failed(&rank->error) && (finishing->own || finishing->salvage))
        leave_out(rank);
    else if (failed(&rank->error))
        job->own_flags |= JOB_BROKEN;
}
