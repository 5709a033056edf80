/* Stands for a Python that is newer than the tracer. Link it with -rdynamic. */
#include <mpi.h>
#include <stddef.h>

const char *Py_GetVersion(void)
{
    return "3.110.0 (main)";
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
