/* Picks the answer a byte at a time, from the top, so it needs no sorted copy of the list. */
#include "steps/steps.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

int64_t step_quantile_ns(struct step_range range, double share)
{
    uint64_t count = 0, used_bits = 0, answer = 0;
    for (size_t i = range.first; i < range.end; i += range.stride) {
        count += !step_at(range.list, i)->is_partial;
        used_bits |= step_ns(step_at(range.list, i));
    }
    if (!count)
        return 0;
    uint64_t below = (uint64_t)(share * (double)(count - 1));
    for (int shift = 64 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        if (!(used_bits >> shift))
            continue;
        uint64_t counts[DIGITS] = {0}, digit = 0;
        for (size_t i = range.first; i < range.end; i += range.stride) {
            uint64_t top = step_ns(step_at(range.list, i)) >> shift;
            counts[top % DIGITS] += !step_at(range.list, i)->is_partial && top / DIGITS == answer;
        }
        while (below >= counts[digit])
            below -= counts[digit++];
        answer = answer * DIGITS + digit;
    }
    return (int64_t)answer;
}
