/* 3 ranks. The argument picks how rank 1 spoils step 3. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double out[100], in[100], *volatile nowhere = (double *)sizeof(double);
static const char *how;

static int is(const char *name)
{
    return !strcmp(how, name);
}

static void spoil(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    if (is("truncate") || is("tag"))
        MPI_Recv(in, 10, MPI_DOUBLE, 0, is("tag") ? 8 : 7, world, MPI_STATUS_IGNORE); /* receive */
    if (is("truncate_later")) {
        MPI_Irecv(in, 10, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* wait */
    }
    if (is("rank"))
        MPI_Send(out, 10, MPI_DOUBLE, 7, 0, world); /* bad rank */
    if (is("root"))
        MPI_Bcast(in, 10, MPI_DOUBLE, 5, world); /* bad root */
    if (is("type"))
        MPI_Send(out, 10, MPI_DATATYPE_NULL, 0, 0, world); /* bad type */
    if (is("count"))
        MPI_Send(out, -4, MPI_DOUBLE, 0, 0, world); /* bad count */
    if (is("abort"))
        MPI_Abort(world, 42); /* abort */
    if (is("crash"))
        *nowhere = 1;
    if (is("exit"))
        exit(3);
    if (is("mismatch"))
        MPI_Barrier(world); /* barrier */
    while (is("slow"))
        pause();
}

int main(int argc, char **argv)
{
    int rank;
    how = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* A sanitizer would turn the signal into an exit. */
    signal(SIGSEGV, SIG_DFL);
    for (int step = 0; step < 5; step++) {
        if (step == 3 && rank == 0 && (is("truncate") || is("truncate_later") || is("tag")))
            MPI_Send(out, is("tag") ? 10 : 100, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD); /* send */
        if (step == 3 && rank == 1)
            spoil();
        MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* allreduce */
    }
    return MPI_Finalize();
}
