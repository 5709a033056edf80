/* An exchange between many ranks, carried by the workers' own. A message ends with its address. */
#include "workers/workers.h"

#include <string.h>

struct address {
    uint32_t from, to;
};

static uint32_t block_size(uint32_t size)
{
    return size ? (size - 1) / worker_count() + 1 : 1;
}

static void receive(void *context, uint32_t worker, struct cursor *message)
{
    struct address address;
    size_t size = message->left - sizeof address;
    memcpy(&address, message->next + size, sizeof address);
    exchange_deliver(context, address.from, address.to, message->next, size);
}

static void send_to_block(struct exchange *exchange, uint32_t from, uint32_t to,
                          struct buffer message)
{
    buffer_append(&message, &(struct address){from, to}, sizeof(struct address));
    workers_begin_round(receive, exchange);
    workers_send(to / block_size(exchange->size), message);
}

static uint32_t end_round(struct exchange *exchange, uint32_t flags)
{
    workers_begin_round(receive, exchange);
    return workers_end_round(flags);
}

struct exchange exchange_in_blocks(uint32_t size)
{
    uint64_t block = block_size(size), first = block * worker_number();
    first = first < size ? first : size;
    return (struct exchange){.size = size,
                             .first_rank = first,
                             .rank_count = block < size - first ? block : size - first,
                             .send = send_to_block,
                             .end_round = end_round};
}
