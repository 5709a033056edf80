/* Whether the other end of a message is there. Sends and receives match in the order posted. */
#include "hang/ledger.h"

static bool is_counted(const struct job *job, uint32_t rank)
{
    return job->ranks[rank].ledger && !job->ranks[rank].uncounted;
}

static bool overlap(struct channel a, struct channel b)
{
    return a.comm == b.comm && a.to == b.to &&
           (a.from == b.from || a.from == PEER_ANY || b.from == PEER_ANY) &&
           (a.tag == b.tag || a.tag == TAG_ANY || b.tag == TAG_ANY);
}

/* Pending receives on just this channel, and others that might take one of its messages. */
struct takers {
    int64_t same, others;
};

static struct takers takers_before(const struct job *job, struct channel channel, uint64_t id)
{
    struct takers takers = {0};
    ARRAY_EACH (receive, &job->ranks[channel.to].ledger->receives)
        if (receive->id < id && overlap(receive->channel, channel))
            ++*(memcmp(&receive->channel, &channel, sizeof channel) ? &takers.others
                                                                    : &takers.same);
    return takers;
}

static int64_t balance_of(const struct job *job, struct channel channel)
{
    return *(int64_t *)map_find(&job->balances, &channel);
}

static enum standing of_receive(const struct job *job, struct channel channel,
                                const struct intent *intent, bool senders_are_counted)
{
    if (!is_counted(job, channel.to) || (intent->kind == SLOT_IRECV && !intent->id))
        return UNKNOWN;
    struct takers earlier = takers_before(job, channel, intent->id ? intent->id : NEWEST_ID);
    int64_t balance = balance_of(job, channel);
    /* A sender whose count is short has sent at least as many. */
    if (balance > earlier.same + earlier.others)
        return SERVED;
    return senders_are_counted && balance <= earlier.same ? UNSERVED : UNKNOWN;
}

static enum standing of_send(const struct job *job, struct channel channel,
                             const struct intent *intent)
{
    if (!is_counted(job, channel.from) || !is_counted(job, channel.to) ||
        (intent->kind == SLOT_ISEND && !intent->id))
        return UNKNOWN;
    struct takers takers = takers_before(job, channel, UINT64_MAX);
    int64_t place = (int64_t)((uint64_t)balance_of(job, channel) - intent->later_sends);
    return place <= takers.same ? SERVED : place > takers.same + takers.others ? UNSERVED : UNKNOWN;
}

static bool waits_for_other_end(const struct job *job, uint32_t rank, const struct intent *intent)
{
    ARRAY_EACH (thread, &job->ranks[intent->peer].threads)
        ARRAY_EACH (other, &thread->intents)
            if (has_channel(job, other) && is_send(other->kind) != is_send(intent->kind) &&
                overlap(channel_of(intent->peer, other), channel_of(rank, intent)))
                return true;
    return false;
}

enum standing standing_of(const struct job *job, uint32_t rank, const struct intent *intent,
                          bool senders_are_counted)
{
    struct channel channel = channel_of(rank, intent);
    if (!map_find(&job->balances, &channel))
        return UNKNOWN;
    enum standing standing = is_send(intent->kind)
                                 ? of_send(job, channel, intent)
                                 : of_receive(job, channel, intent, senders_are_counted);
    /* Whatever the counts, one message of this channel is then on its way. */
    if (standing == UNKNOWN && intent->peer >= 0 && waits_for_other_end(job, rank, intent))
        return MET;
    return standing;
}
