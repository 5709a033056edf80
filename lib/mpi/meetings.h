/* A meeting is a collective call that has no collective record in the archive: one that makes a
 * communicator, or a collective call on a file. Every member counts a communicator's meetings, in
 * and outside the trace, so their numbers let the analysis line up the calls. */
#pragma once

#include "mpi/mpi_call.h"

void met_on(struct mpi_call *call, MPI_Comm comm);
/* For a constructor that only the members of the new communicator call. */
void met_to_make(struct mpi_call *call, MPI_Comm made);
void met_on_file(struct mpi_call *call, MPI_File file);
/* On the communicator that an earlier hook found. */
void met(struct mpi_call *call);
