/* What the journals say about the messages and collectives that threads wait for. */
#pragma once

#include "hang/job.h"

/* The sender may be PEER_ANY and the tag TAG_ANY. For each channel that an examined thread waits
 * on, the job's `balances` hold the messages that were sent less those that were received. */
struct world_channel {
    uint32_t comm;
    int32_t from, to, tag;
};

static inline struct world_channel channel_of(uint32_t rank, const struct intent *intent)
{
    return is_send(intent->kind)
               ? (struct world_channel){intent->comm, (int32_t)rank, intent->peer, intent->tag}
               : (struct world_channel){intent->comm, intent->peer, (int32_t)rank, intent->tag};
}

/* Whether it is a message between ranks of the job. */
static inline bool has_channel(const struct job_status *job, const struct intent *intent)
{
    return is_message(intent->kind) && intent->comm != NO_INDEX &&
           intent->peer >= (is_send(intent->kind) ? 0 : PEER_ANY) &&
           intent->peer < (int32_t)job->size;
}

static inline bool channels_overlap(struct world_channel a, struct world_channel b)
{
    return a.comm == b.comm && a.to == b.to &&
           (a.from == b.from || a.from == PEER_ANY || b.from == PEER_ANY) &&
           (a.tag == b.tag || a.tag == TAG_ANY || b.tag == TAG_ANY);
}

/* For a post without a number: after all that have one. */
#define NEWEST_ID (UINT64_C(1) << 40)

/* Posted, and not known to be complete. */
struct pending_receive {
    struct world_channel channel;
    uint64_t id;
};

struct last_collective {
    uint64_t number;
    int32_t root, operation;
    int64_t time_ns;      /* INT64_MAX while the rank is in a blocking one */
    const char *function; /* the call that began it, or NULL */
    uint32_t site;
    struct slot call; /* the same, while the journal is being read */
};

struct rank_traffic {
    ARRAY(struct pending_receive) receives;
    struct map collectives; /* from a communicator's index */
    bool cancels;
    bool cancels_sends; /* with success */
    /* All of its collectives since then were read. INT64_MIN means since MPI_Init. */
    int64_t collectives_known_ns;
    int64_t constructed_ns; /* it has made no communicator since then */
};

void traffic_free(struct rank_traffic *traffic);

/* Whether the journal shows more than the snapshot did. */
bool has_moved(const struct rank_status *rank, const struct journal *journal);

/* Pending receives on just this channel, and others that might take one of its messages. */
struct takers {
    int64_t same, others;
};

struct takers takers_before(const struct job_status *job, struct world_channel channel,
                            uint64_t id);

/* Its number is 0 if the member is not known to have made any. */
struct last_collective last_collective_of(const struct rank_status *member, uint32_t comm);
