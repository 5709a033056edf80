// A library's header, with a wrapper that is inlined into the program.
#pragma once

#include <mpi.h>

double solver_norm(void);

static inline __attribute__((always_inline)) void wrapped_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}
