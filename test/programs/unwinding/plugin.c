/* Built twice, with names of one length, so that both have their code at the same offsets. */
void NAME(void (*back)(void))
{
    back();
}

#ifdef EARLY
#include <mpi.h>

__attribute__((constructor)) static void under_loaders_lock(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}
#endif
