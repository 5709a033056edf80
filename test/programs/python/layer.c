/* A library between Python and MPI. It is opened with ctypes, so it suits every version. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

void *PyObject_CallObject(void *callable, void *arguments);

void start(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
}

static atomic_int polls, polling;

/* For a daemon thread, whose state Python frees meanwhile. */
void poll_until_finish(void)
{
    polling = 1;
    for (int flag; polling; polls++) {
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
        usleep(100);
    }
    polls = 0;
}

void await_polls(void)
{
    for (int wanted = polls + 3; polls < wanted;)
        usleep(100);
}

void finish(void)
{
    if (polling)
        await_polls();
    for (polling = 0; polls;)
        usleep(100);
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
    barrier();
}

void use_handler(void)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = in_handler}, NULL);
    raise(SIGUSR2);
}
