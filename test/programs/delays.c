/* Steps of three functions and an MPI_Allreduce. Usage: delays FUNCTION RANK STEP MILLISECONDS
 * makes one function of one rank longer in one step, counting each from 0. */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

enum { STEPS = 8, USUAL_MS = 2 };

#define WORKER(name)                                                                               \
    __attribute__((noinline)) void name(int ms)                                                    \
    {                                                                                              \
        for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)                 \
            for (volatile int i = 0; i < 100000; i++)                                              \
                ;                                                                                  \
    }

WORKER(forces)
WORKER(neighbours)
WORKER(integrate)

int main(int argc, char **argv)
{
    void (*const functions[])(int) = {forces, neighbours, integrate};
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 3; i++) {
            int is_slow = i == atoi(argv[1]) && rank == atoi(argv[2]) && step == atoi(argv[3]);
            functions[i](USUAL_MS + (is_slow ? atoi(argv[4]) : 0));
        }
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
