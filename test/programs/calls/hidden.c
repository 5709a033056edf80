/* Rank 0 sends rank 1 a message for each word of the arguments. A word is its size, with an s if
 * the send is hidden from the tracer, an r if the receive is, and a b if a barrier follows. A last
 * message, of 50 bytes, has another tag. At the word "die" the ranks exit. With -DPLUG_IN=PATH that
 * file is opened after MPI_Init, and its hidden calls are used. */
#include "../unseen.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#if defined UNNOTICED
#define HIDDEN UNSEEN
#elif defined LOOKED_UP
#define HIDDEN(name) ((__typeof__(MPI_##name) *)dlsym(RTLD_DEFAULT, "PMPI_" #name))
#else
#define HIDDEN(name) PMPI_##name
#endif

void pass(int me, const char *word, int tag);
void pass(int me, const char *word, int tag)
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
    __typeof__(pass) *pass_word = pass;
#ifdef PLUG_IN
    pass_word = dlsym(dlopen(PLUG_IN, RTLD_LAZY), "pass");
#endif
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "die"))
            exit(0);
        pass_word(me, argv[i], 0);
    }
    pass(me, "50", 1);
    MPI_Finalize();
}
