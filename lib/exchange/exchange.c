#include "exchange/exchange.h"

static void deliver_at_once(struct exchange *exchange, uint32_t from, uint32_t to,
                            struct buffer message)
{
    exchange_deliver(exchange, from, to, message.bytes, message.size);
    buffer_free(&message);
}

static uint32_t end_round(struct exchange *exchange, uint32_t flags)
{
    (void)exchange;
    return flags;
}

struct exchange exchange_in_process(uint32_t size)
{
    return (struct exchange){
        .size = size, .rank_count = size, .send = deliver_at_once, .end_round = end_round};
}
