#include "mpi/order.h"

#include "journal/format/order_end.h"
#include "mpi/requests.h"
#include "record/thread.h"

#include <errno.h>
#include <stdatomic.h>

/* Recursive, because TRACE_PIGGYBACK's hooks are called with and without it. */
struct message_order order = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static void spill_counts(bool overflowing)
{
    static struct slot slots[OUTSIDE_BUCKETS / 2];
    uint32_t count = order.outside_count;
    for (uint32_t i = 0; i < count; i++) {
        struct outside_channel *bucket = &order.outside[order.outside_used[i]];
        struct envelope envelope = {(uint32_t)bucket->comm_and_peer,
                                    (int32_t)(bucket->comm_and_peer >> 32),
                                    (int32_t)bucket->tag_and_direction};
        bool sending = bucket->tag_and_direction >> 32 == SENDING;
        slots[i] = part_slot(sending ? SLOT_OUTSIDE_SENDS : SLOT_OUTSIDE_RECVS, SCOPE_NONE,
                             order.last_id, envelope, bucket->count);
        bucket->count = 0;
    }
    order.outside_count = 0;
    if (overflowing && journal_absorb(recorder.journal, slots, count))
        return;
    for (uint32_t i = 0; i < count; i++)
        thread_put(&slots[i], 1);
}

void order_add_channel(struct outside_channel *bucket, struct outside_channel channel)
{
    *bucket = channel;
    order.outside_used[order.outside_count++] = bucket - order.outside;
    if (order.outside_count == COUNT_OF(order.outside_used)) {
        int saved_errno = errno;
        spill_counts(true);
        errno = saved_errno;
    }
}

/* Among themselves these need no order, since none of them gets an arrow. */
static bool number_receive(struct request *request)
{
    if (request->kind == REQUEST_RECEIVE && request->unnumbered) {
        request->unnumbered = false;
        order.unnumbered--;
        request->id = ++order.last_id;
        struct slot post = part_slot(SLOT_IRECV, SCOPE_NONE, request->id, request->envelope, 0);
        thread_put(&post, 1);
    }
    return order.unnumbered > 0;
}

void order_flush(void)
{
    spill_counts(false);
    if (order.unnumbered)
        requests_visit(number_receive);
}

static atomic_uint told_flags;

void order_tell(unsigned flag)
{
    int saved_errno = errno;
    told_flags |= flag;
    struct slot told = order_flags_slot(told_flags);
    if (recorder.traced)
        thread_put(&told, 1);
    errno = saved_errno;
}

void order_end(bool may_hide_messages)
{
    /* In a flight recorder the counts push out calls. */
    enum { FEW_COUNTS = 16 };
    if (!recorder.traced)
        return;
    order_lock();
    bool complete = order.outside_count <= FEW_COUNTS || !journal_is_dropping(recorder.journal);
    if (complete)
        spill_counts(false);
    struct slot end = order_flags_slot(ORDER_ENDED | told_flags | (complete ? ORDER_COMPLETE : 0) |
                                       (may_hide_messages ? ORDER_MAY_HIDE : 0) |
                                       (order.freed_receives ? ORDER_FREED_RECEIVES : 0) |
                                       (order.confused_bridges ? ORDER_CONFUSED_BRIDGES : 0));
    thread_put(&end, 1);
    order_unlock();
}
