/* What is missing from a rank's journal, and the notes that say so. */
#include "finish/survey/kept_steps.h"
#include "finish/survey/surveyor.h"

void losses_add(struct survey *survey, const struct slot *slot)
{
    survey->has_gap = true;
    survey->has_forgotten |= slot_kind(slot) == SLOT_FORGOTTEN;
    if (slot_kind(slot) == SLOT_FORGOTTEN)
        notes_add(&survey->notes, NOTE(NOTE_CHANNELS_FORGOTTEN));
    else if (survey->traced)
        survey->dropped_calls += decode_boundary(slot).dropped_calls;
}

/* Counts of messages outside the trace die with their rank, so one that died must have had none. */
static bool counts_all_receives(const struct surveyor *self)
{
    const struct survey *survey = self->survey;
    if (!survey->is_whole || self->has_foreign_receives)
        return false;
    if (survey->order_end & ORDER_ENDED)
        return (survey->order_end & (ORDER_COMPLETE | ORDER_MAY_HIDE | ORDER_FREED_RECEIVES)) ==
               ORDER_COMPLETE;
    uint64_t joined_ticks = self->journal->definitions.alignments.items[0].anchor.ticks;
    return survey->gate.scope == SCOPE_TRACE &&
           ticks_between(survey->gate.since_ticks, joined_ticks) >= 0 &&
           !self->has_untraced_calls && !self->sums_calls &&
           !(survey->order_end & (ORDER_UNRECORDED_CALLS | ORDER_HIDES));
}

void losses_end(struct surveyor *self)
{
    struct survey *survey = self->survey;
    const struct journal *journal = self->journal;
    bool fault_is_told = !survey->can_write || (self->job->rounds.flags & JOB_FOLDER_REMADE);
    ARRAY_EACH (note, &journal->definitions.notes.list)
        if (!fault_is_told || note->code != NOTE_JOURNAL_UNWRITABLE)
            notes_add(&survey->notes, note_copy(note));
    if (journal->kept_steps)
        note_missing_steps(journal, &survey->notes);
    bool copies_are_final = journal->definitions.ending & ENDED_WITH_COPIES;
    survey->is_whole = survey->traced && !survey->has_gap && !journal->incomplete;
    ARRAY_EACH (ring, &journal->rings) {
        if (ring->source == RING_ITSELF || (ring->source == RING_COPY && copies_are_final))
            continue;
        notes_add(&survey->notes, ring->source == RING_UNSEEN  ? NOTE(NOTE_RING_GONE)
                                  : journal->life.seen_wall_ns ? NOTE(NOTE_END_UNSEEN)
                                                               : NOTE(NOTE_RING_ONLY_COPIED));
        self->job->rounds.own_flags |= JOB_KEEP_JOURNAL;
        survey->order_end &= ~ORDER_COMPLETE;
        survey->has_gap |= journal->rings.count > 1;
        survey->is_whole = false;
    }
    if (journal->incomplete || survey->has_forgotten || survey->unfinished_calls.list.count)
        survey->order_end &= ~ORDER_COMPLETE;
    if (journal->incomplete)
        notes_add(&survey->notes, NOTE(NOTE_CALLS_LOST));
    if (!journal->own && (journal->rings.items[0].header.lossy & UNSAVED_DEFINITIONS))
        notes_add(&survey->notes, NOTE(NOTE_DEFINITIONS_LOST));
    /* A thread that was cut off in a send may have come before another's. */
    survey->has_gap |= journal->rings.count > 1 && survey->unfinished_calls.list.count;
    survey->counts_all_receives = counts_all_receives(self);
}
