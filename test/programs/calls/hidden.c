/* Rank 0 sends rank 1 a message for each word of the arguments. A word is its size, with an s if
 * the send is hidden from the tracer, an r if the receive is, and a b if a barrier follows. A last
 * message, of 50 bytes, has another tag. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* Looked up at run time, it does not show among the program's imports. */
#ifdef LOOKED_UP
#define HIDDEN(name) ((__typeof__(MPI_##name) *)dlsym(RTLD_DEFAULT, "PMPI_" #name))
#else
#define HIDDEN(name) PMPI_##name
#endif

static void pass(int me, const char *word, int tag)
{
    static char bytes[64];
    int size = (int)strtol(word, NULL, 10);
    if (me == 0)
        (strchr(word, 's') ? HIDDEN(Send) : MPI_Send)(bytes, size, MPI_CHAR, 1, tag,
                                                      MPI_COMM_WORLD);
    else
        (strchr(word, 'r') ? HIDDEN(Recv) : MPI_Recv)(bytes, sizeof bytes, MPI_CHAR, 0, tag,
                                                      MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strchr(word, 'b'))
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int me;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    for (int i = 1; i < argc; i++)
        pass(me, argv[i], 0);
    pass(me, "50", 1);
    MPI_Finalize();
}
