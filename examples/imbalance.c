/* Heat diffusion on a rod, with a fault to find: the last rank gets more than its share of the
 * cells. Run it as `imbalance even` to see the cure. docs/tutorial.md goes through it. */
#include <mpi.h>
#include <mpt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 4000000, STEPS = 500, FIRST_TRACED_STEP = 50, LAST_TRACED_STEP = 449 };

static void exchange_edges(double *cells, int count, int left, int right)
{
    MPI_Sendrecv(&cells[count], 1, MPI_DOUBLE, right, 0, &cells[0], 1, MPI_DOUBLE, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&cells[1], 1, MPI_DOUBLE, left, 1, &cells[count + 1], 1, MPI_DOUBLE, right, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the heat in this rank's cells. */
static double diffuse(double *cells, int count)
{
    double heat = 0, before = cells[0];
    for (int i = 1; i <= count; i++) {
        double own = cells[i];
        cells[i] += 0.25 * (before - 2 * own + cells[i + 1]);
        before = own;
        heat += cells[i];
    }
    return heat;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int share = CELLS / (argc > 1 && !strcmp(argv[1], "even") ? size : size + 2);
    int count = rank < size - 1 ? share : CELLS - (size - 1) * share;
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
        right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    double *cells = calloc(count + 2, sizeof *cells), total = 0;
    for (int i = 1; i <= count; i++)
        cells[i] = 1 + (rank * share + i) % 7;

    for (int step = 0; step < STEPS; step++) {
        if (step == FIRST_TRACED_STEP)
            MT_trace_start();
        exchange_edges(cells, count, left, right);
        MT_region_begin("diffuse");
        double heat = diffuse(cells, count);
        MT_region_end("diffuse");
        MPI_Allreduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (step == LAST_TRACED_STEP)
            MT_trace_stop();
    }

    if (rank == 0)
        printf("heat after %d steps: %.1f\n", STEPS, total);
    free(cells);
    MPI_Finalize();
}
