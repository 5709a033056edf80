// The standard library makes the MPI call, in code that is inlined into the program.
#include <algorithm>
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comms[] = {MPI_COMM_WORLD};
    std::for_each(comms, comms + 1, MPI_Barrier);
    MPI_Finalize();
    return 0;
}
