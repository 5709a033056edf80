/* The module through which a command that a launcher has started uses MPI; see workers/workers.h.
 * It calls PMPI, so that a preloaded tracer does not record the command. */
#include "mpi/mpi_exchange.h"

__attribute__((visibility("default"))) struct exchange *mpi_workers_start(void)
{
    PMPI_Init(NULL, NULL);
    return mpi_exchange_create(MPI_COMM_WORLD);
}

__attribute__((visibility("default"))) void mpi_workers_stop(struct exchange *exchange)
{
    mpi_exchange_free(exchange);
    fall_silent(MPI_COMM_WORLD);
    PMPI_Finalize();
}
