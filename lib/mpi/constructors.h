/* Hooks of the calls that make, name and free communicators.
 *
 * A communicator gets the same name on all its members without a message: a hash of its parent's
 * name, its members, and how many were made that way before. */
#pragma once

#include "mpi/mpi_call.h"

/* For calls that all members of the parent make. */
void construction_begins(struct mpi_call *call, MPI_Comm parent);
/* Also for MPI_Comm_idup, whose result may not be asked about yet. */
void comm_duplicated(struct mpi_call *call, MPI_Comm made);
void comm_made(struct mpi_call *call, MPI_Comm made);

void group_construction_begins(struct mpi_call *call, MPI_Comm parent);
void comm_made_by_group(struct mpi_call *call, int tag, MPI_Comm made);
/* Of MPI_Intercomm_create. */
void bridge_begins(struct mpi_call *call, MPI_Comm local, MPI_Comm leaders, int tag);
void bridge_ends(struct mpi_call *call, int tag, MPI_Comm made);
void comm_made_from_groups(struct mpi_call *call, struct text tag, MPI_Comm made);

void comm_named(struct mpi_call *call, MPI_Comm comm);
void comm_free_begins(struct mpi_call *call, MPI_Comm comm);
/* Also for windows and files. */
void comm_freed(struct mpi_call *call);
