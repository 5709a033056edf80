#include "mpi/roll_call.h"

#include "base/error.h"
#include "base/guard.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* All ranks leave MPI_Init together, so only a large or crowded job needs long. */
enum { PATIENCE_SECONDS = 15, RANKS_PER_SECOND = 4, MOST_PATIENCE_SECONDS = 300 };

struct watchdog {
    sem_t done;
    int rank, size;
};

static void *watch(void *context)
{
    struct watchdog *watchdog = context;
    int seconds = PATIENCE_SECONDS + watchdog->size / RANKS_PER_SECOND;
    seconds = seconds < MOST_PATIENCE_SECONDS ? seconds : MOST_PATIENCE_SECONDS;
    /* Counted in short waits, so that a job that was suspended or held in a debugger lives on. Low
     * ranks give up first, which keeps the message from being printed by all. */
    int tenths =
        10 * seconds + 2 * (watchdog->rank < 16 ? watchdog->rank : 16 + watchdog->rank % 16);
    for (; tenths > 0; tenths--) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += 100000000;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (sem_timedwait(&watchdog->done, &until) == 0)
            return NULL;
    }
    say("rank %d waited %d s for the others in MPI_Init: some ranks have not loaded libmpitrace. "
        "Load "
        "it on all of them, or set TRACE_STANDALONE=yes on all that do. Ending the job.",
        watchdog->rank, seconds);
    _exit(EXIT_FAILURE);
}

#ifdef HAVE_OMPI_COMM_CREATE_GROUP
/* Open MPI sends this call's messages with its tag, and a wildcard receive of an untraced rank
 * could catch them. Wildcards never match a negative tag, which only the internal function accepts.
 */
int ompi_comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made);
#define create_group(group, made) ompi_comm_create_group(MPI_COMM_WORLD, group, -31000, made)
#else
#define create_group(group, made) PMPI_Comm_create_group(MPI_COMM_WORLD, group, 31000, made)
#endif

/* Not MPI_Comm_dup: that would meet the first collective of an untraced rank and corrupt it. */
MPI_Comm roll_call(void)
{
    struct watchdog watchdog;
    PMPI_Comm_rank(MPI_COMM_WORLD, &watchdog.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &watchdog.size);
    sem_init(&watchdog.done, 0, 0);
    pthread_t thread;
    bool watched = watchdog.size > 1 && start_quiet_thread(&thread, watch, &watchdog);
    MPI_Group world;
    MPI_Comm comm;
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    create_group(world, &comm);
    PMPI_Group_free(&world);
    PMPI_Barrier(comm);
    sem_post(&watchdog.done);
    if (watched)
        pthread_join(thread, NULL);
    sem_destroy(&watchdog.done);
    return comm;
}
