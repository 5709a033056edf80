/* The bookkeeping that goes on whether or not the gate is open: the numbers of traced posts, and
 * counts of the messages outside the trace. Together they say which recorded send meets which
 * recorded receive; journal/format/message_end.h has the scheme.
 *
 * Hold the lock for all of this, and for requests.h. It is taken only if threads may call MPI at
 * the same time. */
#pragma once

#include "base/hash.h"
#include "journal/format/message_end.h"
#include "record/recorder.h"

enum { OUTSIDE_BITS = 12, OUTSIDE_BUCKETS = 1 << OUTSIDE_BITS };

struct outside_channel {
    uint64_t comm_and_peer, tag_and_direction;
    uint64_t count; /* 0 in an empty bucket */
};

struct message_order {
    union {
        struct {
            bool threaded, piggyback;
        };
        uint16_t needs_care; /* either of them */
    };
    bool freed_receives; /* while they were active */
    bool confused_bridges;
    uint64_t last_id;
    uint64_t outside_posts; /* counted only if threaded */
    uint64_t unnumbered;    /* pending receives that were posted outside the trace */
    uint32_t outside_count; /* of the buckets in use */
    pthread_mutex_t lock;
    uint16_t outside_used[OUTSIDE_BUCKETS / 2];
    struct outside_channel outside[OUTSIDE_BUCKETS];
};

extern INTERNAL struct message_order order;

static inline void order_lock(void)
{
    if (UNLIKELY(order.threaded))
        pthread_mutex_lock(&order.lock);
}

static inline void order_unlock(void)
{
    if (UNLIKELY(order.threaded))
        pthread_mutex_unlock(&order.lock);
}

/* Puts all that happened outside the trace into the journal, ahead of the next traced post. */
__attribute__((cold)) void order_flush(void);
/* Tells the journal the last counts, as recording ends. It takes the lock itself. */
void order_end(bool may_hide_messages);
/* Tells it one of enum order_end_flags beforehand, in case the rank dies. */
void order_tell(unsigned flag);
void order_add_channel(struct outside_channel *bucket, struct outside_channel channel);

/* The first of `count` numbers for traced posts. */
static inline uint64_t order_number_posts(unsigned count)
{
    if (UNLIKELY(order.outside_count | order.unnumbered))
        order_flush();
    order.last_id += count;
    return order.last_id - count + 1;
}

/* An id for something that takes no place on a channel. It takes the lock itself. */
static inline uint64_t order_new_id(void)
{
    order_lock();
    uint64_t id = ++order.last_id;
    order_unlock();
    return id;
}

static inline void order_count_outside(enum direction direction, struct envelope envelope)
{
    if (UNLIKELY(!recorder.traced) || UNLIKELY(envelope.peer < 0) || UNLIKELY(!envelope.comm))
        return;
    struct outside_channel channel = {envelope.comm | (uint64_t)envelope.peer << 32,
                                      (uint32_t)envelope.tag | (uint64_t)direction << 32, 1};
    size_t at = (channel.comm_and_peer + (channel.tag_and_direction << 13)) * HASH_MULTIPLIER >>
                (64 - OUTSIDE_BITS);
    for (;; at = (at + 1) % OUTSIDE_BUCKETS) {
        struct outside_channel *bucket = &order.outside[at];
        if (UNLIKELY(!bucket->count)) {
            order_add_channel(bucket, channel);
            return;
        }
        if (LIKELY(bucket->comm_and_peer == channel.comm_and_peer &&
                   bucket->tag_and_direction == channel.tag_and_direction)) {
            bucket->count++;
            return;
        }
    }
}
