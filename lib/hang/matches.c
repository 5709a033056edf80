/* Whether the other end of a message is there. Sends and receives match in the order posted. */
#include "hang/traffic.h"

struct takers takers_before(const struct job_status *job, struct world_channel channel, uint64_t id)
{
    struct takers takers = {0};
    ARRAY_EACH (receive, &job->ranks[channel.to].traffic->receives)
        if (receive->id < id && channels_overlap(receive->channel, channel))
            ++*(memcmp(&receive->channel, &channel, sizeof channel) ? &takers.others
                                                                    : &takers.same);
    return takers;
}

static int64_t balance_of(const struct job_status *job, struct world_channel channel)
{
    return *(int64_t *)map_find(&job->balances, &channel);
}

static enum match_state of_receive(const struct job_status *job, struct world_channel channel,
                                   const struct intent *intent, bool senders_are_counted)
{
    if (!is_counted(&job->ranks[channel.to]) || (intent->kind == SLOT_IRECV && !intent->id))
        return UNKNOWN;
    struct takers earlier = takers_before(job, channel, intent->id ? intent->id : NEWEST_ID);
    int64_t balance = balance_of(job, channel);
    /* A sender whose count is short has sent at least as many. */
    if (balance > earlier.same + earlier.others)
        return SERVED;
    return senders_are_counted && balance <= earlier.same ? UNSERVED : UNKNOWN;
}

static enum match_state of_send(const struct job_status *job, struct world_channel channel,
                                const struct intent *intent)
{
    if (!is_counted(&job->ranks[channel.from]) || !is_counted(&job->ranks[channel.to]) ||
        (intent->kind == SLOT_ISEND && !intent->id))
        return UNKNOWN;
    struct takers takers = takers_before(job, channel, UINT64_MAX);
    int64_t queued = (int64_t)((uint64_t)balance_of(job, channel) - intent->later_sends);
    return queued <= takers.same                  ? SERVED
           : queued > takers.same + takers.others ? UNSERVED
                                                  : UNKNOWN;
}

static bool waits_for_other_end(const struct job_status *job, uint32_t rank,
                                const struct intent *intent)
{
    ARRAY_EACH (thread, &job->ranks[intent->peer].threads)
        ARRAY_EACH (other, &thread->intents)
            if (has_channel(job, other) && is_send(other->kind) != is_send(intent->kind) &&
                channels_overlap(channel_of(intent->peer, other), channel_of(rank, intent)))
                return true;
    return false;
}

enum match_state match_state_of(const struct job_status *job, uint32_t rank,
                                const struct intent *intent, bool senders_are_counted)
{
    struct world_channel channel = channel_of(rank, intent);
    if (!map_find(&job->balances, &channel))
        return UNKNOWN;
    enum match_state match = is_send(intent->kind)
                                 ? of_send(job, channel, intent)
                                 : of_receive(job, channel, intent, senders_are_counted);
    /* Whatever the counts, one message of this channel is then on its way. */
    if (match == UNKNOWN && intent->peer >= 0 && waits_for_other_end(job, rank, intent))
        return MET;
    return match;
}
