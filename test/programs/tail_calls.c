/* 1 rank, -O2. Functions that reach MPI by a jump. */
#include <mpi.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

void in_library(void);

KEPT void innermost(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* at the end of a chain */
}

KEPT void outermost(void)
{
    innermost(); /* the chain's link */
}

KEPT void release_or_meet(void *memory, int *value)
{
    if (memory)
        free(memory);
    else
        MPI_Bcast(value, 1, MPI_INT, 0, MPI_COMM_WORLD); /* beside a jump that is not MPI's */
}

KEPT void either(int first, int *value)
{
    if (first)
        MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* one of two */
    else
        MPI_Scan(MPI_IN_PLACE, value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* the other of two */
}

KEPT void pointed_at(int *value)
{
    MPI_Reduce_local(value, value + 1, 1, MPI_INT, MPI_SUM);
}

#ifdef LIBRARY
void in_library(void)
{
    static int value;
    MPI_Exscan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}
#else
int main(int argc, char **argv)
{
    int value = 0;
    MPI_Init(&argc, &argv);
    outermost(); /* the chain's caller */
    release_or_meet(argv[argc], &value);
    either(argc, &value);
    either(argc - 1, &value);
    in_library();
    void (*volatile pointer)(int *) = pointed_at;
    pointer((int[2]){0}); /* the pointer's call */
    MPI_Finalize();
    return 0;
}
#endif
