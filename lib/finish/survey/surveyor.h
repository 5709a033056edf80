/* The jobs of the survey. survey.c hands each the slots that concern it, and calls its _end last.
 */
#pragma once

#include "base/hash.h"
#include "finish/survey/survey.h"
#include "journal/format/decoder.h"
#include "journal/format/message_end.h"

struct surveyor {
    struct finishing_job *job;
    struct journal *journal;
    struct survey *survey;
    uint64_t slot_count;
    bool has_first_ticks;
    uint32_t calling_threads; /* before the current one */
    bool thread_calls, sums_calls;
    bool has_untraced_calls, has_foreign_receives;
    struct slot call;   /* the one that the parts belong to */
    struct map lengths; /* from the hash of a channel and direction to its ends so far */

    struct sample_reader samples; /* of the current ring */
    struct stored_sample sample;  /* the next one */
    bool has_sample, has_blocks, in_bracket;

    /* To spare most lookups. */
    uint64_t recent_calls[256];
    uint32_t recent_comm_id;
    rank_list *recent_collectives;
    struct digested_channel {
        struct envelope envelope;
        uint64_t hash;
        struct message_digest *digest; /* NULL if the entry is unused */
        uint64_t *length;              /* NULL if its ends are not counted */
    } recent_channels[2][32];          /* by enum direction */
};

static inline void extent_add(struct surveyor *self, uint64_t begin_ticks, uint64_t end_ticks,
                              bool traced)
{
    struct survey *survey = self->survey;
    if (traced && (!self->has_first_ticks || ticks_between(survey->first_ticks, begin_ticks) < 0)) {
        survey->first_ticks = begin_ticks;
        self->has_first_ticks = true;
    }
    if (ticks_between(survey->last_ticks, end_ticks) > 0)
        survey->last_ticks = end_ticks;
}

void extent_add_boundary(struct surveyor *self, const struct slot *slot, bool traced);
void extent_end(struct surveyor *self);

/* If this holds the slot's head, uses_add_event has seen the same function and site. */
static inline uint64_t *recent_call(struct surveyor *self, const struct slot *slot)
{
    return &self->recent_calls[slot->head * HASH_MULTIPLIER >> 56];
}

void uses_add_event(struct surveyor *self, struct slot event);
/* For uses_add_part. */
void uses_turn_to_comm(struct surveyor *self, uint32_t id);
bool uses_is_inter_comm(const struct surveyor *self, uint32_t id);
void uses_end(struct survey *survey);

/* Returns its collectives, or NULL if the journal does not define it. */
static inline rank_list *uses_add_comm(struct surveyor *self, uint32_t id)
{
    if (UNLIKELY(id != self->recent_comm_id))
        uses_turn_to_comm(self, id);
    return self->recent_collectives;
}

/* `is_whole` is false for the first half that is seen of a request. */
ALWAYS_INLINE void uses_add_part(struct surveyor *self, const struct slot *slot, bool is_whole)
{
    enum slot_kind kind = slot_kind(slot);
    /* Some readers refuse an archive with an inter-communicator, so making one is no use of it. */
    if (kind == SLOT_MEETING && uses_is_inter_comm(self, part_envelope(slot).comm))
        return;
    rank_list *collectives = uses_add_comm(self, part_envelope(slot).comm);
    if (kind == SLOT_EPOCH)
        uses_add_comm(self, part_envelope(slot).peer);
    else if ((kind_is(kind, KIND_COLLECTIVE) || kind == SLOT_COLLECTIVE_DONE) && is_whole &&
             collectives)
        rank_list_append(collectives, part_id(slot));
}

/* For a GAP or a FORGOTTEN slot. */
void losses_add(struct survey *survey, const struct slot *slot);
void losses_end(struct surveyor *self);

void samples_start_ring(struct surveyor *self, uint32_t ring);
void samples_pass(struct surveyor *self, uint64_t until_ticks, bool are_used);

/* For a traced event. A run of polls, or a call with callbacks, has the program's work in it. */
ALWAYS_INLINE void samples_add_event(struct surveyor *self, const struct slot *slot)
{
    if (self->has_sample && ticks_between(self->sample.ticks, event_end(slot)) > 0) {
        samples_pass(self, event_begin(slot), self->in_bracket);
        samples_pass(self, event_end(slot), slot_kind(slot) != SLOT_CALL);
    }
    self->in_bracket = true;
}

void samples_add_boundary(struct surveyor *self, const struct slot *slot);
void samples_end(struct surveyor *self);
