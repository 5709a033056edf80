/* Two ranks, in which rank 1 is always the late one. Each line with a comment is looked for. */
#include <mpi.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { PIECES = 12, STOP = 99, LATE_US = 100000 };

static void compute(long microseconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
           microseconds);
}

/* Rank 1 sends only once rank 0 has polled in vain PIECES times. */
static void poll_for_message(int rank, int works)
{
    const char *signal = works ? "worked" : "slept";
    MPI_Request request;
    if (rank) {
        while (access(signal, F_OK) != 0)
            usleep(1000);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (int piece = 0, done = 0; !done; piece++) {
        if (piece == PIECES && symlink(".", signal) != 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
        if (works) {
            compute(1000);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* between work */
        } else {
            usleep(5000);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* between sleeps */
        }
    }
}

/* Rank 0 has said that it is about to make the next call. */
static void be_late(int rank)
{
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank)
        usleep(LATE_US);
}

static void *await_stop(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, STOP, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

int main(int argc, char **argv)
{
    static double field[1024], all[2048];
    int level, rank;
    pthread_t listener;
    MPI_Comm half;
    MPI_File file;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1) {
        pthread_create(&listener, NULL, await_stop, NULL);
        be_late(rank);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Send(NULL, 0, MPI_INT, 1 - rank, STOP, MPI_COMM_WORLD);
        pthread_join(listener, NULL);
        return MPI_Finalize();
    }
    poll_for_message(rank, 1);
    poll_for_message(rank, 0);
    be_late(rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &half); /* splits */
    MPI_Allreduce(MPI_IN_PLACE, field, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Iallgather(field, 5, MPI_DOUBLE, all, 5, MPI_DOUBLE, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_open(MPI_COMM_WORLD, "field.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    MPI_File_iwrite_at(file, rank * 16, field, 2, MPI_DOUBLE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    be_late(rank);
    for (int step = 0; step < 3; step++)
        MPI_File_write_at_all(file, (2 * step + rank) * sizeof field, field, 1024, MPI_DOUBLE,
                              MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    be_late(rank);
    return MPI_Finalize();
}
