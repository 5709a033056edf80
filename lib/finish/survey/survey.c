/* The first pass over a rank's journal: its profile, what it refers to, and what it must agree on
 * with other ranks. */
#include "base/files.h"
#include "finish/survey/common_slots.h"
#include "finish/survey/digests.h"
#include "finish/survey/requests.h"
#include "journal/write/writer.h"

#include <errno.h>
#include <unistd.h>

/* For the parts that say something of the rank's counts. */
static void add_remark(struct survey *survey, const struct slot *slot)
{
    enum slot_kind kind = slot_kind(slot);
    struct envelope envelope = part_envelope(slot);
    if (kind == SLOT_FORGOTTEN) {
        losses_add(survey, slot);
    } else if (kind == SLOT_ORDER_END) {
        survey->order_end |= part_bytes(slot);
    } else if (kind == SLOT_COLLECTIVES_COUNTED) {
        *(struct collective_count *)map_at(&survey->collective_counts, &envelope.comm, NULL) =
            collective_count_in(slot);
    } else if (kind == SLOT_RECV_LOST && part_bytes(slot) < RECEIVE_LOSSES) {
        id_set_add(&survey->lost_receives[part_bytes(slot)], part_id(slot));
        survey->lost_wildcards += is_wildcard(envelope);
    }
}

ALWAYS_INLINE void survey_slot(struct surveyor *self, const struct slot *slot,
                               const struct slot *end, bool has_trace)
{
    struct survey *survey = self->survey;
    enum slot_kind kind = slot_kind(slot);
    bool traced = has_trace && slot_scope(slot) == SCOPE_TRACE;
    struct message_end message;
    if (kind_is(kind, KIND_EVENT)) {
        extent_add(self, event_begin(slot), event_end(slot), traced);
        self->thread_calls |= kind_is(kind, KIND_CALL);
        self->has_untraced_calls |= !traced;
        follow_calls(&self->call, slot);
        if (kind == SLOT_CALL_UNFINISHED)
            slots_add(&survey->unfinished_calls, *slot);
        if (traced)
            samples_add_event(self, slot);
        if (traced && *recent_call(self, slot) != slot->head)
            uses_add_event(self, *slot);
    } else if (has_trace && kind_is(kind, KIND_PART)) {
        bool is_whole = requests_add(survey, slot, end);
        if (traced)
            uses_add_part(self, slot, is_whole);
        if (message_end_of(slot, end, &message))
            digests_add(self, kind, &message);
        else if (!traced)
            add_remark(survey, slot);
    } else if (kind_is(kind, KIND_BOUNDARY)) {
        extent_add_boundary(self, slot, traced);
        samples_add_boundary(self, slot);
        follow_calls(&self->call, slot);
        if (kind == SLOT_GAP)
            losses_add(survey, slot);
    } else {
        self->sums_calls |= slot_sums_calls(slot);
    }
}

static void survey_any(struct surveyor *self, const struct slot *slot, const struct slot *end)
{
    survey_slot(self, slot, end, self->survey->traced);
}

ALWAYS_INLINE void survey_common(struct surveyor *self, const struct slot *slot)
{
    survey_slot(self, slot, slot + 1, true);
}

static void survey_slots(const struct slot *slots, const struct slot *end, void *context)
{
    struct surveyor *self = context;
    tallies_fold(&self->survey->tallies, slots, end);
    self->slot_count += end - slots;
    bool has_trace = self->survey->traced;
    for (const struct slot *slot = slots; slot < end; slot++)
        if (has_trace)
            HANDLE_SLOT(survey_common, survey_any, self, slot, end)
        else
            survey_any(self, slot, end);
}

static bool survey_journal(struct finishing_rank *rank, struct survey *survey,
                           struct journal *journal)
{
    struct finishing_job *job = rank->job;
    const struct definitions *definitions = &journal->definitions;
    if (definitions->process.world_size != job->size)
        return fail(&rank->error, "the journal of rank %u is from a job of %u ranks, not %u",
                    rank->rank, definitions->process.world_size, job->size);
    survey->traced = survey->can_write && !(definitions->ending & ENDED_WITHOUT_TRACE);
    survey->gate = journal->rings.items[0].header.gate;
    survey->has_steps = journal->rings.items[0].header.last_step;
    survey->last_ticks = definitions->alignments.items[0].anchor.ticks;
    struct surveyor surveyor = {
        .job = job, .journal = journal, .survey = survey, .lengths = MAP_OF(uint64_t, uint64_t)};
    samples_start_ring(&surveyor, 0);
    bool readable = journal_read(journal, survey_slots, &surveyor, &rank->error);
    samples_end(&surveyor);
    tallies_rest(&survey->tallies);
    map_free(&surveyor.lengths);
    if (!readable)
        return false;
    extent_end(&surveyor);
    uses_end(survey);
    losses_end(&surveyor);
    job->rounds.own_flags |= survey->traced && survey->rings > 1 ? JOB_HAS_THREADS : 0;
    job->rounds.own_flags |= survey->order_end & ORDER_CONFUSED_BRIDGES ? JOB_CONFUSED_BRIDGES : 0;
    job->rounds.own_flags |= survey->gate.started ? JOB_STARTED : 0;
    survey->ending = definitions->ending & ENDED_IN_FINALIZE ? ENDING_FINALIZED : ENDING_CUT_SHORT;
    ARRAY_EACH (name, &definitions->files)
        names_add_text(&survey->files, *name);
    survey->node = journal_node(journal->folder, rank->rank);
    survey->host = copy_text(definitions->process.host);
    survey->clock_identity = definitions->process.clock_identity;
    if (definitions->process.ring_folder[0])
        survey->ring_folder = copy_text(definitions->process.ring_folder);
    return true;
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

/* Gives the rank an empty survey, in place of any that it has. */
static struct survey *new_survey(struct finishing_rank *rank, bool can_write)
{
    struct survey *survey = allocate(1, sizeof *survey);
    *survey = (struct survey){.can_write = can_write,
                              .tallies = NO_TALLIES,
                              .ending = ENDING_ABSENT,
                              .uses = MAP_OF(uint64_t, uint8_t),
                              .comms = MAP_OF(uint32_t, rank_list),
                              .collective_counts = MAP_OF(uint32_t, struct collective_count),
                              .digests = MAP_OF(uint32_t, struct message_digest)};
    survey_free(rank->survey);
    rank->survey = survey;
    return survey;
}

struct journal *survey_rank(struct finishing_rank *rank)
{
    struct finishing_job *job = rank->job;
    const struct finishing *finishing = job->finishing;
    struct survey *survey = new_survey(rank, true);
    if (!finishing->own && !journal_exists(job->journal_folder, rank->rank))
        return NULL;
    if (finishing->own && !(job->rounds.flags & JOB_NO_ARCHIVE) &&
        !can_write_in(job->draft_folder, rank->rank)) {
        survey->can_write = false;
        notes_add(&survey->notes, NOTE(NOTE_EVENTS_UNWRITABLE, finishing->shown_folder));
        if (journal_has_files(finishing->own))
            job->rounds.own_flags |= JOB_KEEP_JOURNAL;
    }
    struct journal *journal = rank_journal(rank);
    survey->present = journal && survey_journal(rank, survey, journal);
    if (survey->present)
        return journal;
    journal_close(journal);
    survey = new_survey(rank, survey->can_write);
    if (finishing->own || finishing->salvage) {
        notes_add(&survey->notes, NOTE(NOTE_RANK_LEFT_OUT, rank->error.text));
        rank->error.text[0] = '\0';
        job->rounds.own_flags |= JOB_KEEP_JOURNAL;
    } else {
        job->rounds.breakdown = rank->error;
        job->rounds.own_flags |= ROUNDS_BROKEN;
    }
    return NULL;
}

void survey_forget_comms(const struct survey *described)
{
    struct survey *survey = (struct survey *)described;
    for (size_t i = 0; i < survey->comms.count; i++)
        ARRAY_FREE((rank_list *)map_value(&survey->comms, i));
    map_free(&survey->comms);
    map_free(&survey->collective_counts);
}

void survey_free(const struct survey *finished)
{
    struct survey *survey = (struct survey *)finished;
    if (!survey)
        return;
    survey_forget_comms(survey);
    notes_free(&survey->notes);
    tallies_free(&survey->tallies);
    names_free(&survey->files);
    ARRAY_FREE(&survey->unfinished_calls.list);
    map_free(&survey->uses);
    map_free(&survey->digests);
    id_set_free(&survey->half_traced);
    id_set_free(&survey->open_receives);
    for (int loss = 0; loss < RECEIVE_LOSSES; loss++)
        id_set_free(&survey->lost_receives[loss]);
    free(survey->why_no_samples.text);
    free(survey->node);
    free(survey->host);
    free(survey->ring_folder);
    free(survey);
}
