// Holds rank 1 at the end of MPI_Init until rank 0 has looked at its neighbours, and a little more.
// With STALL_FOR_GOOD it holds rank 1 for ever, and rank 0's timed waits end at once.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank = -1;

DIR *opendir(const char *path)
{
    if (rank == 0 && !strcmp(path, "/proc"))
        fclose(fopen("looked", "w"));
    return ((__typeof__(&opendir))dlsym(RTLD_NEXT, "opendir"))(path);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    if (rank != 0 || !getenv("STALL_FOR_GOOD"))
        return ((__typeof__(&sem_timedwait))dlsym(RTLD_NEXT, "sem_timedwait"))(semaphore, until);
    errno = ETIMEDOUT;
    return -1;
}

int PMPI_Init(int *argc, char ***argv)
{
    int result = ((__typeof__(&PMPI_Init))dlsym(RTLD_NEXT, "PMPI_Init"))(argc, argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (rank == 1 && (access("looked", F_OK) != 0 || getenv("STALL_FOR_GOOD")))
        usleep(50000);
    if (rank == 1)
        usleep(500000);
    return result;
}
