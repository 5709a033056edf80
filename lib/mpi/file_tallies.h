/* What the profile knows of each file of MPI-IO. `file` is the number of its name. */
#pragma once

#include "mpi/mpi_call.h"

/* From 1. All names after the first few thousand share 0. */
uint32_t file_number(const char *name);

/* Adds the call, which has ended, as one whole operation. */
void tally_file_call(struct mpi_call *call, uint32_t file, enum file_operation operation,
                     uint64_t bytes);

/* For a transfer that outlasts the recorded call that begins it. It counts in that call's scope. */
void file_transfer_begins(const struct mpi_call *call, uint32_t file);
void file_transfer_ends(struct mpi_call *call, enum scope scope, uint32_t file,
                        enum file_operation operation, uint64_t bytes);

/* From enum io_flags. */
static inline enum file_operation transfer_operation(unsigned flags)
{
    return flags & IO_WRITE ? FILE_WRITE : FILE_READ;
}
