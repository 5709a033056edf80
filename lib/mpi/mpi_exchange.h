/* The exchange of exchange/exchange.h, over MPI. */
#pragma once

#include "exchange/exchange.h"

#include <mpi.h>

struct exchange *mpi_exchange_create(MPI_Comm comm);
void mpi_exchange_free(struct exchange *exchange);

/* MPI_Wait that gives up the core: some MPIs spin, and ranks may outnumber cores. */
void wait_politely(MPI_Request *request);

/* On every rank, after the tracer's last message. Lets MPI_Finalize go on as it would have
 * untraced. */
void fall_silent(MPI_Comm comm);
