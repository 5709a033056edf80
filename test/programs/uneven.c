/* Six steps of a stencil on a ring of ranks, of which rank 2 has more work. */
#include <mpi.h>
#include <mpt.h>
#include <unistd.h>

enum { STEPS = 6, EDGE = 16 };

static double edge[EDGE], halo[EDGE], residual;
static int rank, ranks;

static void compute(int ms)
{
    usleep(1000 * ms);
}

static void exchange_halos(MPI_Comm ring)
{
    int left = (rank + ranks - 1) % ranks;
    int right = (rank + 1) % ranks;
    MPI_Request request;
    MPI_Irecv(halo, EDGE, MPI_DOUBLE, left, 0, ring, &request);
    compute(rank == 2 ? 90 : 20 + 6 * rank);
    MPI_Send(edge, EDGE, MPI_DOUBLE, right, 0, ring);
    compute(8);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MT_trace_start();
    for (int step = 0; step < STEPS; step++) {
        exchange_halos(MPI_COMM_WORLD);
        compute(20);
        if (step % 3 == 2)
            MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MT_trace_stop();
    MPI_Finalize();
}
