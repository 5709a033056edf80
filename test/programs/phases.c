/* Every MPI call is made by one helper, and there are no named regions. Rank 1 computes longer in
 * chemistry(), but the other rank waits while it is in transport(). */
#include <mpi.h>
#include <time.h>

#define COMPUTE(ms)                                                                                \
    for (clock_t end = clock() + (ms) * (CLOCKS_PER_SEC / 1000); clock() < end;)                   \
        for (volatile int i = 0; i < 100000; i++)

static int rank;

__attribute__((noinline)) double norm(double mine)
{
    double sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

__attribute__((noinline)) void transport(void)
{
    COMPUTE(30);
}
__attribute__((noinline)) void chemistry(void)
{
    COMPUTE(rank == 1 ? 65 : 5);
}

__attribute__((noinline)) double advect(void)
{
    return norm(1) + 1;
}

__attribute__((noinline)) double react(void)
{
    chemistry();
    transport();
    return norm(2) + 1;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
        advect();
        react();
    }
    return MPI_Finalize();
}
