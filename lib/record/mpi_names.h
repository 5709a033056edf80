/* How MPI's files and symbols are named. */
#pragma once

#include <stdbool.h>

/* Whether the file is one of an MPI's libraries or plug-ins. */
bool is_named_as_mpi(const char *path);
/* In any binding. */
bool is_mpi_symbol(const char *name);
/* mpi_send_ for MPI_Send. The caller frees it. */
char *fortran_name(const char *name);
