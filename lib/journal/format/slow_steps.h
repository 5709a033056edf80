/* TRACE_SLOW_STEPS. Each rank judges its steps alone, and its journal *holds* those that the job
 * may want. Finishing then *keeps* the steps that were slow on any rank, with their neighbours.
 *
 * A rank that is late sees the delay one step before the rank that waits for it, so a journal
 * holds one more step on each side:
 *
 *     late rank holds      434 435 [436] 437  438
 *     waiting rank holds       435  436 [437] 438 439
 *     both keep                435  436  437  438
 */
#pragma once

#include "base/rank_list.h"
#include "journal/format/slot.h"

enum {
    KEPT_NEIGHBOURS = 1,
    HELD_NEIGHBOURS = 2,
    STEPS_BEFORE_VERDICT = 5 /* fewer do not tell what is usual */
};

/* The numbers are stored. */
enum step_verdict {
    STEP_SLOW,
    STEP_NEARLY_SLOW,   /* another rank may have found it slow */
    STEP_PERHAPS_USUAL, /* every rank holds it, and finishing chooses one of these */
    STEP_VERDICTS
};

struct judged_step {
    uint64_t number, ns;
    enum step_verdict verdict;
    uint64_t first_whole_step; /* that the rings still had then */
};

static inline struct rank_range steps_around(uint64_t number, uint64_t neighbours)
{
    return (struct rank_range){number > neighbours ? number - neighbours : 1, number + neighbours};
}

static inline struct rank_range steps_held_for(const struct judged_step *step)
{
    return steps_around(step->number, step->verdict == STEP_PERHAPS_USUAL ? 0 : HELD_NEIGHBOURS);
}

/* All zeros at the start of a ring. */
struct sieve_state {
    uint64_t step; /* of the slots that are passed on */
    bool keeping;
    bool is_first_of_stretch;
};

/* Parts one ring's slots into those of wanted steps and the others. What it keeps is complete in
 * itself: each stretch starts with a STEP and the regions that are open, and ends with a STEP for
 * STEPS_LEFT_OUT. A THREAD is always the last of the slots that are passed on together. */
struct step_sieve {
    const rank_list *wanted;
    void (*keep)(const struct slot *slots, const struct slot *end, void *context);
    void (*drop)(const struct slot *slots, const struct slot *end, void *context);
    void *context;
    struct sieve_state *state;
};

/* Takes the ring's next slots. `wanted` may have grown since the last. */
void sieve_slots(const struct step_sieve *sieve, const struct slot *slots, const struct slot *end);
