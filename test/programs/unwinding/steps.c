/* Nine steps, whose calls are all made by a layer. A broadcast's size is its step's number. */
#include <mpi.h>

static char data[16];

__attribute__((noinline)) static void share(int size)
{
    MPI_Bcast(data, size, MPI_CHAR, 0, MPI_COMM_SELF);
    __asm__ volatile("");
}

static void solve(int step)
{
    share(step);
    share(0);
    __asm__ volatile("");
}

__attribute__((noinline)) static void jump(int step)
{
    share(step);
}

static void prepare(int step)
{
    if (step == 1)
        MPI_Barrier(MPI_COMM_SELF);
    share(step);
}

static void set_up_once(int step)
{
    prepare(step);
}

static void mixed(int step)
{
    for (int i = 0; i < 3; i++)
        share(0);
    MPI_Bcast(data, step, MPI_CHAR, 0, MPI_COMM_SELF);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 1; step <= 9; step++)
        solve(step); /* the first loop */
    for (int step = 1; step <= 9; step++)
        jump(step);
    for (int step = 1; step <= 9; step++) {
        set_up_once(step);
        share(0);
    }
    for (int step = 1; step <= 9; step++)
        mixed(step);
    return MPI_Finalize();
}
