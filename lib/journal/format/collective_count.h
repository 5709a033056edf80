/* How a rank numbered the collectives on one communicator. A call that MPI refuses takes no number,
 * which is right only if the other members did not count it either. These figures show whether
 * they did. A later slot replaces an earlier one. */
#pragma once

#include "journal/format/slot.h"

struct collective_count {
    uint64_t begun;
    uint64_t first_failed; /* the number that the first failed call had or would have had, or 0 */
    uint32_t refusals;     /* a hash of the numbers at which calls were refused; 0 if none was */
    bool final;            /* the communicator was freed, or MPI_Finalize was called */
};

static inline struct slot collective_count_slot(uint32_t comm, struct collective_count count)
{
    return part_slot(SLOT_COLLECTIVES_COUNTED, SCOPE_NONE, count.begun,
                     (struct envelope){comm, count.final, (int32_t)count.refusals},
                     count.first_failed);
}

static inline struct collective_count collective_count_in(const struct slot *slot)
{
    struct envelope envelope = part_envelope(slot);
    return (struct collective_count){part_id(slot), part_bytes(slot), (uint32_t)envelope.tag,
                                     envelope.peer != 0};
}
