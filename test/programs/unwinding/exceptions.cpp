// Calls MPI while an exception passes, and after it has been caught.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

static void meet()
{
    MPI_Barrier(MPI_COMM_SELF);
}

struct guard {
    ~guard()
    {
        meet();
    }
};

static void fails()
{
    guard kept;
    throw 1;
}

static void recovers()
{
    try {
        fails();
    } catch (int) {
        meet();
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 2; i++)
        recovers();
    return MPI_Finalize();
}
