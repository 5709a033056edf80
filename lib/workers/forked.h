/* The exchange of exchange/exchange.h between this process and copies of it, one rank each. */
#pragma once

#include "exchange/exchange.h"

/* Returns in each process. There are fewer than `count` if the system refuses more. The copies die
 * with this process, and if one of them dies, this one says so and exits. */
struct exchange *forked_exchange_create(uint32_t count);
/* The first process waits here until the others have exited. */
void forked_exchange_close(struct exchange *exchange);
