/* What is kept of the slots that a ring overwrites: their profile, and how many messages each
 * channel carried, so that the remaining ones still pair rightly. Its size is bounded. */
#pragma once

#include "journal/format/layout.h"
#include "journal/format/message_end.h"
#include "journal/format/tally.h"

enum { MAX_DROPPED_CHANNELS = 16384 };

struct residue {
    struct tallies tallies;
    struct map channels;  /* struct own_channel to struct dropped_messages */
    struct map unsettled; /* a receive's id and the gap to its slot and that one's SPAN */
    size_t most_channels;
    /* Which stretch between held steps is being absorbed. Each has counts of its own, since a count
     * that spanned a held step would leave the places in it unknown. */
    uint32_t gap;
    struct forgotten forgotten;
    ARRAY(struct ring_loss) losses; /* by ring */
    uint64_t absorbed_slots;
    /* While there is an addition, it absorbs the same slots, and `whole` leads back from it. */
    struct residue *addition;
    const struct residue *whole;
};

void residue_start(struct residue *residue, size_t most_channels);
struct ring_loss *residue_loss(struct residue *residue, uint32_t ring);
/* `loss` is NULL for slots that were never in a ring. */
void residue_absorb(struct residue *residue, struct ring_loss *loss, const struct slot *slots,
                    const struct slot *end);
/* `comms` is a set of uint32_t. */
void residue_forget_comms(struct residue *residue, const struct map *comms);
/* Appends slots that stand for all that was absorbed. */
void residue_encode(const struct residue *residue, struct slots *encoded);
/* From now on, `residue->addition` stands for what is absorbed. An earlier one is discarded. */
void residue_begin_addition(struct residue *residue);
void residue_end_addition(struct residue *residue);
/* Once the encoded slots are spooled. The losses and what was forgotten stay. */
void residue_clear(struct residue *residue);
void residue_free(struct residue *residue);
