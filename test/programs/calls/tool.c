// A profiling tool, or a program's own wrappers: it counts sends, and says at the end how many.
//   -DBOTH_NAMES  as Darshan does, it defines the PMPI_ names too and finds MPI's by dlsym
//   -DNEXT        it forwards to the next MPI_ function, not to PMPI
//   -DIN_PIECES   it carries out MPI_Send by MPI_Isend and MPI_Wait
//   -DFORTRAN     it has a Fortran wrapper too, which calls the C one
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#if defined BOTH_NAMES
#define REAL(name) ((__typeof__(&MPI_##name))dlsym(RTLD_NEXT, "PMPI_" #name))
#pragma weak PMPI_Init = MPI_Init
#pragma weak PMPI_Ssend = MPI_Ssend
#pragma weak PMPI_Finalize = MPI_Finalize
#elif defined NEXT
#define REAL(name) ((__typeof__(&MPI_##name))dlsym(RTLD_NEXT, "MPI_" #name))
#else
#define REAL(name) PMPI_##name
#endif

static int started, sends, bytes;

int MPI_Init(int *argc, char ***argv)
{
    started++;
    return REAL(Init)(argc, argv);
}

int MPI_Ssend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    int size;
    PMPI_Type_size(type, &size);
    sends++;
    bytes += count * size;
#ifdef IN_PIECES
    MPI_Request request;
    REAL(Issend)(data, count, type, to, tag, comm, &request);
    return REAL(Wait)(&request, MPI_STATUS_IGNORE);
#else
    return REAL(Ssend)(data, count, type, to, tag, comm);
#endif
}

int MPI_Finalize(void)
{
    if (sends)
        printf("tool: %d start, %d send, %d bytes\n", started, sends, bytes);
    return REAL(Finalize)();
}

#ifdef FORTRAN
void mpi_init_(MPI_Fint *error)
{
    *error = MPI_Init(NULL, NULL);
}

void mpi_ssend_(void *data, MPI_Fint *count, MPI_Fint *type, MPI_Fint *to, MPI_Fint *tag,
                MPI_Fint *comm, MPI_Fint *error)
{
    *error = MPI_Ssend(data, *count, MPI_Type_f2c(*type), *to, *tag, MPI_Comm_f2c(*comm));
}

void mpi_finalize_(MPI_Fint *error)
{
    *error = MPI_Finalize();
}
#endif
