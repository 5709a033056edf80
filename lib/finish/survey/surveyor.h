/* The jobs of the survey. survey.c hands each the slots that concern it, and calls its _end last.
 */
#ifndef MPITRACE_FINISH_SURVEY_SURVEYOR_H
#define MPITRACE_FINISH_SURVEY_SURVEYOR_H

#include "finish/survey/survey.h"
#include "journal/format/decoder.h"
#include "journal/format/message_end.h"

struct surveyor {
    struct finishing_job *job;
    struct journal *journal;
    struct survey *survey;
    uint64_t slot_count;
    bool has_first_ticks;

    /* To spare most lookups. */
    uint64_t recent_heads[256];
    uint32_t recent_comm_id;
    rank_list *recent_collectives;
    struct digested_channel {
        struct envelope envelope;
        enum direction direction;
        uint64_t hash;
        size_t digest; /* its number plus 1 */
    } recent_channels[64];
};

void extent_add(struct surveyor *self, uint64_t begin_ticks, uint64_t end_ticks, bool traced);
void extent_add_boundary(struct surveyor *self, const struct slot *slot, bool traced);
void extent_end(struct surveyor *self);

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

#endif
