/* Ranks 0 and 1 make two inter-communicators to rank 2 at once, with one tag. Rank 2 makes them one
 * after the other. A message goes each way on each, and a last one on MPI_COMM_WORLD. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>

static MPI_Comm parents[2], sides[2];
static pthread_barrier_t both_inside;
static int me;

/* The tracer forwards to this, so the two calls are sure to overlap. */
int PMPI_Intercomm_create(MPI_Comm local, int leader, MPI_Comm parent, int remote, int tag,
                          MPI_Comm *made)
{
    if (me < 2)
        pthread_barrier_wait(&both_inside);
    __typeof__(PMPI_Intercomm_create) *real = dlsym(RTLD_NEXT, "PMPI_Intercomm_create");
    return real(local, leader, parent, remote, tag, made);
}

static void *build(void *slot)
{
    int which = (int)((MPI_Comm *)slot - parents), data[2] = {0};
    MPI_Comm bridge;
    MPI_Intercomm_create(sides[which], 0, parents[which], me < 2 ? 2 : 0, 0, &bridge);
    if (me != 1)
        MPI_Sendrecv_replace(data, which + 1, MPI_INT, 0, 0, 0, 0, bridge, MPI_STATUS_IGNORE);
    MPI_Comm_free(&bridge);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    pthread_barrier_init(&both_inside, NULL, 2);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
        MPI_Comm_split(MPI_COMM_WORLD, me / 2, 0, &sides[i]);
    }
    if (me < 2)
        pthread_create(&thread, NULL, build, &parents[1]);
    build(&parents[0]);
    if (me < 2)
        pthread_join(thread, NULL);
    else
        build(&parents[1]);
    if (me == 0)
        MPI_Send((char[3]){0}, 3, MPI_CHAR, 2, 0, MPI_COMM_WORLD);
    if (me == 2)
        MPI_Recv((char[3]){0}, 3, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
