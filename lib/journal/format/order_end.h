/* What a rank knows of its counts of messages as MPI_Finalize ends the recording. A rank that did
 * not get that far has no such slot. */
#pragma once

#include "journal/format/slot.h"

enum order_end_flags {
    ORDER_ENDED = 1,
    ORDER_COMPLETE = 2,         /* the journal has counted every message that the tracer saw */
    ORDER_MAY_HIDE = 4,         /* the program has code that sends or receives through PMPI */
    ORDER_FREED_RECEIVES = 8,   /* those were counted, though they may have met no message */
    ORDER_CONFUSED_BRIDGES = 16 /* it could not name an inter-communicator that a thread made */
};

static inline struct slot order_end_slot(unsigned flags)
{
    return part_slot(SLOT_ORDER_END, SCOPE_NONE, 0, (struct envelope){0}, flags | ORDER_ENDED);
}
