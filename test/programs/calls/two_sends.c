// Rank 0 sends 4 bytes and then 8 to rank 1. As a plug-in it starts MPI only if its host has not.
#include <mpi.h>

#ifndef START
#define START MPI_Init
#endif

int main(void)
{
    int rank, data[2] = {0}, hosted;
    MPI_Initialized(&hosted);
    if (!hosted)
        START(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Ssend(data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); // the wrapped one
        MPI_Send(data, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; rank == 1 && i < 2; i++)
        MPI_Recv(data, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return hosted ? 0 : MPI_Finalize();
}
