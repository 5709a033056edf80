/* Preloaded into each process of a parallel command. At its exit it appends to the file $COUNTS its
 * peak memory in KiB, and how many messages and bytes it has received. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static long messages, bytes;

int PMPI_Irecv(void *data, int size, MPI_Datatype type, int from, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    __typeof__(PMPI_Irecv) *real = dlsym(RTLD_NEXT, "PMPI_Irecv");
    messages++;
    bytes += size;
    return real(data, size, type, from, tag, comm, request);
}

__attribute__((destructor)) static void tell_counts(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    FILE *counts = fopen(getenv("COUNTS"), "a");
    if (!counts)
        return;
    fprintf(counts, "%ld %ld %ld\n", usage.ru_maxrss, messages, bytes);
    fclose(counts);
}
