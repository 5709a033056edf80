/* usage: chains SEED COUNT. Prints the size and the path of each call. */
#include "chain.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void chain_ends(struct chain *chain)
{
    static char data[1000];
    int size = 1 + chain_random(chain, sizeof data);
    MPI_Bcast(data, size, MPI_CHAR, 0, MPI_COMM_WORLD);
    printf("%d", size);
    for (int i = chain->depth; i--;)
        printf(" %s:%d", chain->frames[i].function, chain->frames[i].line);
    puts("");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct chain chain = {.random = atoi(argv[1])};
    for (int left = atoi(argv[2]); left; left--)
        first_link (&chain)(&chain);
    return MPI_Finalize();
}
