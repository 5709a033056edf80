/* patterns NAME CALLS: makes about that many MPI calls in all, for bench/analysis.py. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int me, size, in, out, both[2];

static int ping_pong(int step)
{
    (void)step;
    if (me % 2)
        MPI_Recv(&in, 1, MPI_INT, me ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&out, 1, MPI_INT, me ^ 1, 0, WORLD);
    if (me % 2 == 0)
        MPI_Recv(&in, 1, MPI_INT, me ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
    return 2;
}

static int halo_with_tag(int tag)
{
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, (me + size - 1) % size, tag, WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, (me + 1) % size, tag, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    return 3;
}

static int halo(int step)
{
    (void)step;
    return halo_with_tag(0);
}

/* Each two new tags are received in the other order. */
static int swapped_tags(int step)
{
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(&both[i], 1, MPI_INT, me ^ 1, 2 * step + 1 - i, WORLD, &requests[i]);
        MPI_Isend(&out, 1, MPI_INT, me ^ 1, 2 * step + i, WORLD, &requests[2 + i]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    return 5;
}

static int sendrecv(int step)
{
    (void)step;
    MPI_Sendrecv(&out, 1, MPI_INT, me ^ 1, 0, &in, 1, MPI_INT, me ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
    return 1;
}

static int allreduce(int step)
{
    (void)step;
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, WORLD);
    return 1;
}

static const struct {
    const char *name;
    int (*step)(int step);
} patterns[] = {{"ping_pong", ping_pong},       {"halo", halo},         {"new_tags", halo_with_tag},
                {"swapped_tags", swapped_tags}, {"sendrecv", sendrecv}, {"allreduce", allreduce}};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &me);
    MPI_Comm_size(WORLD, &size);
    long share = argc == 3 ? atol(argv[2]) / size : 0;
    for (size_t i = 0; share && i < sizeof patterns / sizeof *patterns; i++)
        for (long calls = 0, step = 0; calls < share && !strcmp(argv[1], patterns[i].name); step++)
            calls += patterns[i].step((int)step);
    return MPI_Finalize();
}
