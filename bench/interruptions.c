/* Reads the clock for some seconds, and prints the share of that time for which it did not run. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SHORTEST_INTERRUPTION_S 5e-7

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = strtod(argv[1], NULL), begin = now_s(), lost = 0, all_lost;
    for (double last = begin, now; (now = now_s()) < begin + seconds; last = now)
        lost += now - last > SHORTEST_INTERRUPTION_S ? now - last : 0;
    MPI_Reduce(&lost, &all_lost, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("interrupted %f\n", all_lost / size / seconds);
    return MPI_Finalize();
}
