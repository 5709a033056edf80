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
        enum direction direction;
        uint64_t hash;
        size_t digest, length; /* their numbers in the maps, plus 1 */
    } recent_channels[64];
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

void uses_add_event(struct surveyor *self, const struct slot *slot);
/* `is_whole` is false for the first half that is seen of a request. */
void uses_add_part(struct surveyor *self, const struct slot *slot, bool is_whole);
void uses_end(struct survey *survey);

/* Returns `is_whole` for uses_add_part. */
bool requests_add(struct survey *survey, const struct slot *slot, const struct slot *end);

void digests_add(struct surveyor *self, const struct message_end *end);

/* For a GAP or a FORGOTTEN slot. */
void losses_add(struct survey *survey, const struct slot *slot);
void losses_end(struct surveyor *self);

void samples_start_ring(struct surveyor *self, uint32_t ring);
void samples_pass(struct surveyor *self, uint64_t until_ticks, bool are_used);

/* For a traced event. A run of polls, or a call with callbacks, has the program's work in it. */
static inline void samples_add_event(struct surveyor *self, const struct slot *slot)
{
    if (self->has_sample && ticks_between(self->sample.ticks, event_end(slot)) > 0) {
        samples_pass(self, event_begin(slot), self->in_bracket);
        samples_pass(self, event_end(slot), slot_kind(slot) != SLOT_CALL);
    }
    self->in_bracket = true;
}

void samples_add_boundary(struct surveyor *self, const struct slot *slot);
void samples_end(struct surveyor *self);
