/* 1 rank. gcc merges the barriers of `choose`, and leaves no code of the last. */
#include <mpi.h>
#include <stdlib.h>

__attribute__((noinline)) static void announce(int line)
{
    MPI_Sendrecv_replace(NULL, 0, MPI_INT, 0, line, 0, line, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) void choose(int way)
{
    if (way == 0)
        MPI_Barrier(MPI_COMM_WORLD); /* NOLINT(bugprone-branch-clone) */ /* merged */
    else if (way == 5)
        srand(1);
    else
        MPI_Barrier(MPI_COMM_WORLD); /* merged */
    srand(2);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    announce(13);
    choose(argc - 1);
    announce(17);
    choose(argc);
    announce(__LINE__ + 1);
    MPI_Barrier(MPI_COMM_WORLD); /* alone */
    /* MPI_Barrier(MPI_COMM_WORLD); */
#ifdef UNDEFINED
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    int never = 0;
    if (argc && never)
        MPI_Barrier(MPI_COMM_WORLD);
    announce(__LINE__ + 1);
    MPI_Barrier(MPI_COMM_WORLD); /* alone */
    MPI_Finalize();
    return 0;
}
