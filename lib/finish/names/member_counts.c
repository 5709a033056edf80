#include "finish/names/member_counts.h"

#include "base/array.h"

struct member_counts member_counts_of(struct collective_count count)
{
    return (struct member_counts){.finals = count.final,
                                  .least_begun = count.final ? count.begun : UINT64_MAX,
                                  .most_begun = count.final ? count.begun : 0,
                                  .first_failed = count.first_failed ?: UINT64_MAX,
                                  .least_refusals = count.refusals,
                                  .most_refusals = count.refusals};
}

void member_counts_merge(struct member_counts *counts, const struct member_counts *others)
{
    counts->finals += others->finals;
    LOWER(counts->least_begun, others->least_begun);
    RAISE(counts->most_begun, others->most_begun);
    LOWER(counts->first_failed, others->first_failed);
    LOWER(counts->least_refusals, others->least_refusals);
    RAISE(counts->most_refusals, others->most_refusals);
}

/* Adding 1 makes UINT64_MAX short. */
void member_counts_encode(const struct member_counts *counts, struct buffer *encoded)
{
    const uint64_t numbers[] = {counts->finals,         counts->least_begun + 1,
                                counts->most_begun,     counts->first_failed + 1,
                                counts->least_refusals, counts->most_refusals};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_put_number(encoded, numbers[i]);
}

struct member_counts member_counts_decode(struct cursor *cursor)
{
    struct member_counts counts;
    counts.finals = cursor_number(cursor);
    counts.least_begun = cursor_number(cursor) - 1;
    counts.most_begun = cursor_number(cursor);
    counts.first_failed = cursor_number(cursor) - 1;
    counts.least_refusals = cursor_number(cursor);
    counts.most_refusals = cursor_number(cursor);
    return counts;
}

uint64_t first_out_of_step(const struct member_counts *counts, uint64_t members)
{
    bool refused_alike = counts->least_refusals == counts->most_refusals;
    /* Unless a failure explains it, some call was not seen, and it may have been the first. */
    if (counts->least_begun < counts->most_begun)
        return counts->first_failed == UINT64_MAX ? 1 : counts->first_failed;
    /* A refusal can only leave a member behind, so one that had none vouches for equal totals. */
    if (refused_alike || (counts->finals == members && !counts->least_refusals))
        return UINT64_MAX;
    return counts->first_failed;
}
