/* What a rank knows of its counts of messages as MPI_Finalize ends the recording. The last two
 * flags are also told as soon as they hold. */
#pragma once

#include "journal/format/slot.h"

enum order_end_flags {
    ORDER_ENDED = 1,
    ORDER_COMPLETE = 2,       /* the journal has counted every message that the tracer saw */
    ORDER_MAY_HIDE = 4,       /* some code can send or receive through PMPI without being counted */
    ORDER_FREED_RECEIVES = 8, /* those were counted, though they may have met no message */
    ORDER_CONFUSED_BRIDGES = 16, /* it could not name an inter-communicator that a thread made */
    ORDER_UNRECORDED_CALLS = 32, /* the program has made calls through PMPI that were counted */
    ORDER_HIDES = 64             /* and some that were not, as far as can be told */
};

static inline struct slot order_flags_slot(unsigned flags)
{
    return part_slot(SLOT_ORDER_END, SCOPE_NONE, 0, (struct envelope){0}, flags);
}
