#pragma once

#include <mpi.h>

/* Makes the tracer's own copy of MPI_COMM_WORLD. If some ranks never come, because they have not
 * loaded the library, it ends the job with a message. */
MPI_Comm roll_call(void);
