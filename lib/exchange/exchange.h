/* How the ranks of a parallel computation talk: in rounds. In each round every rank sends what it
 * likes, and all of it has been delivered when the round ends. MPI_Finalize does this over MPI, one
 * rank to a process; `mpitrace recover` does it in one process for all ranks. */
#pragma once

#include "base/buffer.h"

struct exchange {
    uint32_t size;
    uint32_t first_rank, rank_count; /* those in this process */

    /* Takes over the message. Deliveries may happen during it. */
    void (*send)(struct exchange *exchange, uint32_t from, uint32_t to, struct buffer message);
    /* Returns the union of all processes' flags. */
    uint32_t (*end_round)(struct exchange *exchange, uint32_t flags);

    /* Set by the user. It may run before the receiver's own step of the round, and must not send.
     */
    void (*receive)(void *context, uint32_t from, uint32_t to, struct cursor *message);
    /* Takes the place of `receive` for a message that there was no memory for. */
    void (*lose)(void *context, uint32_t to);
    void *context;
};

static inline void exchange_deliver(struct exchange *exchange, uint32_t from, uint32_t to,
                                    const void *bytes, size_t size)
{
    struct cursor message = cursor_on(bytes, size);
    exchange->receive(exchange->context, from, to, &message);
}

struct exchange exchange_in_process(uint32_t size);
