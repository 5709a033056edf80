/* Hooks of persistent and partitioned requests. */
#pragma once

#include "mpi/mpi_call.h"

void persistent_made(struct mpi_call *call, enum direction direction, MPI_Count count,
                     MPI_Datatype type, int peer, int tag, MPI_Comm comm, const void *variable);
void partitioned_made(struct mpi_call *call, enum direction direction, int partitions,
                      MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                      const void *variable);
void start_begins(struct mpi_call *call, int count, const void *requests);
void start_ends(struct mpi_call *call, const void *requests);
