/* On rank 0 a thread frees the datatype and the communicator of a blocking call of 400 bytes, and
 * makes others that may get the same handles. The call is a send, which rank 1 holds up until then,
 * or with an argument a reduction, whose operator does. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

enum { ITEMS = 100 };

static MPI_Datatype type;
static MPI_Comm comm;
static int data[ITEMS], sum[ITEMS];
static bool reduces;

static void *free_handles(void *unused)
{
    MPI_Datatype freed_type = type, other_type;
    MPI_Comm freed_comm = comm, other_comm;
    if (!reduces)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&freed_type);
    MPI_Type_contiguous(7, MPI_INT, &other_type);
    MPI_Type_commit(&other_type);
    MPI_Comm_free(&freed_comm);
    MPI_Comm_dup(MPI_COMM_SELF, &other_comm);
    if (!reduces)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    return unused;
}

static void wait_for_freeing(void *in, void *out, int *count, MPI_Datatype *of)
{
    (void)in, (void)out, (void)count, (void)of;
    static bool done;
    pthread_t thread;
    if (done)
        return;
    done = true;
    pthread_create(&thread, NULL, free_handles, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    int me, level;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(ITEMS, MPI_INT, &type);
    MPI_Type_commit(&type);
    if ((reduces = argc > 1)) {
        MPI_Op op;
        MPI_Op_create(wait_for_freeing, true, &op);
        MPI_Reduce(data, sum, 1, type, op, 0, comm);
    } else if (me == 0) {
        pthread_create(&thread, NULL, free_handles, NULL);
        MPI_Ssend(data, 1, type, 1, 0, comm);
        pthread_join(thread, NULL);
    } else {
        MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Recv(data, 1, type, 0, 0, comm, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
}
