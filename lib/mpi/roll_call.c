#include "mpi/roll_call.h"

#include "base/error.h"
#include "base/guard.h"
#include "base/memory.h"
#include "run/launcher.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REMEDY "Load it on all ranks, or set TRACE_STANDALONE=yes on all that do."

/* A rank that does not come may lack the library, or only be slow. On this node that can be seen.
 * Of other nodes nothing is known, so for them the job is given far longer than any stall. */
enum { LOOK_SECONDS = 2, TELL_SECONDS = 30, END_SECONDS = 900, TENTH_NS = 100000000 };

struct watchdog {
    sem_t done;
    int rank, size;
};

/* Counted in short waits, so that a job that was suspended or held in a debugger lives on. */
static bool all_come_within(struct watchdog *watchdog, int tenths)
{
    for (; tenths > 0; tenths--) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += TENTH_NS;
        until.tv_sec += until.tv_nsec / (10 * TENTH_NS);
        until.tv_nsec %= 10 * TENTH_NS;
        if (sem_timedwait(&watchdog->done, &until) == 0)
            return true;
    }
    return false;
}

static void look_at_neighbours(void *untraced_rank)
{
    *(long *)untraced_rank = neighbour_without_tracer();
}

static void *watch(void *context)
{
    struct watchdog *watchdog = context;
    int rank = watchdog->rank;
    /* Low ranks give up first, which keeps the message from being printed by all. */
    if (all_come_within(watchdog, 10 * LOOK_SECONDS + 5 * (rank < 16 ? rank : 16 + rank % 16)))
        return NULL;
    long untraced_rank = NO_RANK;
    with_memory(look_at_neighbours, &untraced_rank);
    if (untraced_rank != NO_RANK) {
        say("rank %ld and perhaps others have not loaded libmpitrace. " REMEDY " Ending the job.",
            untraced_rank);
        _exit(EXIT_FAILURE);
    }
    if (all_come_within(watchdog, 10 * (TELL_SECONDS - LOOK_SECONDS)))
        return NULL;
    /* Rank 0 may be the one that is missing. */
    if (rank == 0 || rank == watchdog->size - 1)
        say("rank %d still waits for the others in MPI_Init: they are slow, or have not loaded "
            "libmpitrace. It waits for up to %d minutes.",
            rank, END_SECONDS / 60);
    if (all_come_within(watchdog, 10 * (END_SECONDS - TELL_SECONDS)))
        return NULL;
    say("rank %d waited %d minutes for the others in MPI_Init: it seems that they have not loaded "
        "libmpitrace. " REMEDY " Ending the job.",
        rank, END_SECONDS / 60);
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
