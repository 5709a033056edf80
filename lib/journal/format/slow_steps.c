#include "journal/format/slow_steps.h"

/* Returns the end, where the next run starts. */
static const struct slot *pass_on(const struct step_sieve *sieve, const struct slot *run,
                                  const struct slot *end)
{
    if (run < end)
        (sieve->state->keeping ? sieve->keep : sieve->drop)(run, end, sieve->context);
    return end;
}

static void keep_one(const struct step_sieve *sieve, struct slot slot)
{
    sieve->keep(&slot, &slot + 1, sieve->context);
}

static void go_to_step(const struct step_sieve *sieve, uint64_t number, uint64_t previous_end_ticks)
{
    bool wanted = rank_list_contains(sieve->wanted, number);
    if (sieve->state->keeping && !wanted)
        keep_one(sieve, step_slot(STEPS_LEFT_OUT, previous_end_ticks, 0));
    sieve->state->is_first_of_stretch = wanted && !sieve->state->keeping;
    sieve->state->keeping = wanted;
    sieve->state->step = number;
}

void sieve_slots(const struct step_sieve *sieve, const struct slot *slots, const struct slot *end)
{
    /* A step may turn out to be wanted after its beginning was dropped. */
    bool wants_the_rest =
        !sieve->state->keeping && rank_list_contains(sieve->wanted, sieve->state->step);
    const struct slot *run = slots;
    for (const struct slot *slot = slots; slot < end; slot++) {
        enum slot_kind kind = slot_kind(slot);
        if (kind == SLOT_STEP) {
            run = pass_on(sieve, run, slot);
            go_to_step(sieve, part_id(slot), slot->a);
            wants_the_rest = false;
        } else if (kind == SLOT_THREAD) {
            run = pass_on(sieve, run, slot + 1);
            go_to_step(sieve, 0, 0);
            wants_the_rest = false;
        } else if (kind == SLOT_REGION_ENTER && !slot_scope(slot) &&
                   sieve->state->is_first_of_stretch) {
            run = pass_on(sieve, run, slot) + 1;
            keep_one(sieve, slot_as(*slot, kind, SCOPE_TRACE));
        } else if (wants_the_rest && kind_is(kind, KIND_EVENT)) {
            run = pass_on(sieve, run, slot);
            sieve->state->keeping = true;
            keep_one(sieve, step_slot(sieve->state->step, 0, 0));
            wants_the_rest = false;
        }
    }
    pass_on(sieve, run, end);
}
