/* Hooks of MPI-IO. */
#pragma once

#include "mpi/mpi_call.h"

void file_opened(struct mpi_call *call, struct text path, int mode, MPI_File made);
void file_close_begins(struct mpi_call *call, MPI_File file);
void file_closed(struct mpi_call *call);
/* By a call that transfers nothing, such as MPI_File_sync. */
void file_adjusted(struct mpi_call *call, MPI_File file);

/* A read may end early, so its size comes from its status. */
void file_read_begins(struct mpi_call *call);
/* `flags` are enum io_flags. `variable` is NULL for a blocking call. */
void transferred(struct mpi_call *call, unsigned flags, MPI_File file, MPI_Count count,
                 MPI_Datatype type, const void *variable);
void split_transfer_begun(struct mpi_call *call, unsigned flags, MPI_File file, MPI_Count count,
                          MPI_Datatype type);
void split_transfer_ended(struct mpi_call *call, MPI_File file);
