/* Thirty steps whose messages have the step's number for a size. No call is made just once in a
 * step: there are three exchanges, and a solver whose iterations vary. */
#include <mpi.h>
#include <mpt.h>

enum { STEPS = 30 };

static int peer;
static char out[STEPS], in[STEPS];

__attribute__((noinline)) static void exchange(int size)
{
    for (int axis = 0; axis < 3; axis++) {
        MPI_Request requests[2];
        MPI_Irecv(in, STEPS, MPI_CHAR, peer, axis, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, size, MPI_CHAR, peer, axis, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

/* These calls part no visits. */
static void look_around(void)
{
    int ranks, found;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Iprobe(peer, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void solve(int step)
{
    for (int left = 2 + step * step % 7; left; left--)
        MPI_Sendrecv(out, step, MPI_CHAR, peer, 5, in, STEPS, MPI_CHAR, peer, 5, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    for (int left = 2; left; left--) {
        MPI_Allreduce(MPI_IN_PLACE, in, step, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
        look_around();
    }
}

int main(int argc, char **argv)
{
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &peer);
    peer = 1 - peer;
    MPI_File_open(MPI_COMM_WORLD, "output", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    exchange(0);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 1; step <= STEPS; step++) {
        exchange(step);
        MT_region_begin("solver");
        solve(step);
        MT_region_end("solver");
        if (step % 10 == 0)
            MPI_File_write_at(file, peer * STEPS, out, step, MPI_CHAR, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
