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
    int64_t time_ns;
};

struct rank_traffic {
    ARRAY(struct pending_receive) receives;
    struct map collectives; /* from a communicator's index */
    bool cancels;
    /* All of its collectives since then were read. INT64_MIN means since MPI_Init. */
    int64_t collectives_known_ns;
    int64_t constructed_ns; /* it has made no communicator since then */
};

void traffic_free(struct rank_traffic *traffic);
