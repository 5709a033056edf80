/* Rank 0 posts 1,000 receives and polls them in vain. Then rank 1 sends N bytes with tag N, newest
 * first. Both complete all their requests with the function that the argument names. */
#include <mpi.h>
#include <string.h>

enum { COUNT = 1000 };

static MPI_Request requests[COUNT];
static char data[COUNT][COUNT];

/* Returns how many it has completed. */
static int complete_some(const char *how)
{
    static int indices[COUNT];
    int done = 1;
    if (!strcmp(how, "Testall"))
        MPI_Testall(COUNT, requests, &done, MPI_STATUSES_IGNORE);
    else if (!strcmp(how, "Testany"))
        MPI_Testany(COUNT, requests, indices, &done, MPI_STATUS_IGNORE);
    else if (!strcmp(how, "Waitany"))
        MPI_Waitany(COUNT, requests, indices, MPI_STATUS_IGNORE);
    else if (!strcmp(how, "Testsome"))
        MPI_Testsome(COUNT, requests, &done, indices, MPI_STATUSES_IGNORE);
    else
        MPI_Waitsome(COUNT, requests, &done, indices, MPI_STATUSES_IGNORE);
    return strcmp(how, "Testall") != 0 ? done : done * COUNT;
}

int main(int argc, char **argv)
{
    int rank, done;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; rank == 0 && i < COUNT; i++)
        MPI_Irecv(data[i], COUNT, MPI_CHAR, 1, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; rank == 0 && i < 3; i++)
        MPI_Testall(COUNT, requests, &done, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = COUNT; rank == 1 && i-- > 0;)
        MPI_Issend(data[i], i, MPI_CHAR, 0, i, MPI_COMM_WORLD, &requests[i]);
    for (done = 0; done < COUNT;)
        done += complete_some(argv[1]);
    return MPI_Finalize();
}
