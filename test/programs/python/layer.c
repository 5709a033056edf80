/* A library between Python and MPI. It is opened with ctypes, so it suits every version. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>

void *PyObject_CallObject(void *callable, void *arguments);

void start(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
}

void finish(void)
{
    MPI_Finalize();
}

void barrier(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}

/* Only with the GIL held. */
void call_back(void *callable)
{
    PyObject_CallObject(callable, NULL);
}

static void *in_foreign_thread(void *unused)
{
    barrier();
    return unused;
}

void use_foreign_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_foreign_thread, NULL);
    pthread_join(thread, NULL);
}

static void in_handler(int number)
{
    (void)number;
    barrier(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): as PETSc's handlers do */
}

void use_handler(void)
{
    signal(SIGUSR2, in_handler);
    raise(SIGUSR2);
}
