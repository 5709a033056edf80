/* Hooks of one-sided communication. */
#pragma once

#include "mpi/collectives.h"

enum epoch_side { EXPOSURE, ACCESS };

void window_made(struct mpi_call *call, MPI_Win made);
void window_named(struct mpi_call *call, MPI_Win win);
void window_collective_begins(struct mpi_call *call, enum operation operation, MPI_Win win);
void window_collective_ends(struct mpi_call *call);

/* `variable` is NULL unless the call makes a request. */
void accessed(struct mpi_call *call, enum rma_operation operation, struct blocks sent,
              struct blocks received, int target, MPI_Win win, const void *variable);

/* The target is MPI_ANY_SOURCE for all. */
void locked(struct mpi_call *call, bool exclusive, int target, MPI_Win win);
void unlocked(struct mpi_call *call, int target, MPI_Win win);
void flushed(struct mpi_call *call, int target, MPI_Win win);

void epoch_opened(struct mpi_call *call, enum epoch_side side, MPI_Group group, MPI_Win win);
void exposure_wait_begins(struct mpi_call *call, MPI_Win win);
void epoch_closed(struct mpi_call *call, enum epoch_side side, MPI_Win win, const int *flag);

/* Accepts NULL. */
void window_free(struct window *window);
