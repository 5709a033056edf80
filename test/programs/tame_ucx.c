/* Linked into a program, it makes MPICH over UCX fit for the emulated cluster. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>

/* MPICH spins while it waits, and the job has more ranks than the machine has cores. */
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = progress(worker);
    if (!events)
        sched_yield();
    return events;
}

/* Over TCP, MPICH 4.0 often hangs at the end of MPI_Finalize, traced or not, unless this step is
 * left out. The connections then close with their worker. */
void *ucp_disconnect_nb(void *endpoint)
{
    (void)endpoint;
    return NULL;
}
