/* When a message left and when it arrived, as far as the calls at its two ends tell. */
#pragma once

#include "journal/format/message_end.h"

/* Given every slot in turn, keeps in *call the one that the next parts belong to. */
static inline void follow_calls(struct slot *call, const struct slot *slot)
{
    if (slot_is(slot, KIND_RETURNED))
        *call = *slot;
    else if (slot_is(slot, KIND_BOUNDARY))
        *call = (struct slot){0};
}

/* The start of a send or the end of a receive. 0 if unknown, and for an epoch's handshake, since
 * MPI_Win_start need not wait for MPI_Win_post. */
static inline uint64_t end_ticks(const struct slot *call, const struct message_end *end)
{
    if (end->envelope.tag < 0)
        return 0;
    return end->direction == SENDING ? event_begin(call) : event_end(call);
}

/* Of two readings of one clock, or of sums of equally many. The slack is for cores whose counters
 * are not quite in step. */
static inline bool arrives_before_it_left(uint64_t sent_ticks, uint64_t received_ticks)
{
    enum { SLACK_TICKS = 2048 };
    return ticks_between(sent_ticks, received_ticks) < -SLACK_TICKS;
}
