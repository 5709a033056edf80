// The user's side of a program with a library between it and MPI. With an argument it hangs.
#include "solver.h"

#include <unistd.h>

static volatile int sink;

static inline __attribute__((always_inline)) void inlined(void)
{
    solver_norm(); // in inlined
    sink++;
}

__attribute__((noinline)) static void advect(void)
{
    inlined(); // in advect
    sink++;
}

__attribute__((noinline)) static void chemistry(void)
{
    sink++;
    solver_norm(); // jump out of the program
}

__attribute__((noinline)) static void react(void)
{
    sink++;
    chemistry(); // jump within the program
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (argc > 1 && rank == 2)
        pause();
    if (argc > 1 && rank == 1)
        react(); // early
    advect();    // first phase
    react();     // second phase
    wrapped_barrier();
    MPI_Finalize();
    return 0;
}
