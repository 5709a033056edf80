/* Two ranks whose steps take a minute by a clock that the program moves itself, for a tracer with
 * TRACE_CYCLE_COUNTER=no. Each argument is "word=N":
 *
 *   steps   how many
 *   late    rank 1 loses an hour at the end of step N, and rank 0 at the start of the next
 *   near    so does rank 1, but rank 0 loses 55 of the 60 minutes in step N
 *   split   the same with 30 minutes
 *   long    step N makes many calls
 *   drift   every N steps, they grow a minute longer
 *   tags    from step N on, each has a tag of its own
 *   comms   from step N on, each has a communicator of its own
 *   thread  from step N on, a new thread makes the exchange of each
 *   start   the trace is switched on before step N
 *   crash   rank 1 is killed in step N, or in the set-up for 0
 */
#include <mpi.h>
#include <mpt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static char **words, out[2002], in[2][2002];
static int rank, step;
static _Atomic long minutes;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += 60 * minutes;
    return result;
}

static int is_given(const char *name, int number)
{
    char word[64];
    snprintf(word, sizeof word, "%s=%d", name, number);
    for (char **given = words; *given; given++)
        if (!strcmp(*given, word))
            return 1;
    return 0;
}

static int has_begun(const char *name, int *flag)
{
    return *flag |= is_given(name, step);
}

/* A message's size tells its step, so a wrong arrow shows. */
static void *exchange(void *unused)
{
    static int tags, comms;
    int tag = has_begun("tags", &tags) ? 10 + step : 0;
    MPI_Comm comm = MPI_COMM_WORLD;
    if (has_begun("comms", &comms))
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Sendrecv(out, step % 1000 * 2, MPI_CHAR, 1 - rank, tag, in[0], sizeof in[0], MPI_CHAR,
                 1 - rank, tag, comm, MPI_STATUS_IGNORE);
    if (comms)
        MPI_Comm_free(&comm);
    return unused;
}

static void crash_if_asked(void)
{
    if (rank == 1 && is_given("crash", step))
        raise(SIGKILL);
}

/* The request is posted in one step and completed in the next. */
static void take_step(MPI_Request *request)
{
    static int threads;
    MPI_Allreduce(MPI_IN_PLACE, out, 1, MPI_CHAR, MPI_MAX, MPI_COMM_WORLD);
    minutes += rank ? 0
                    : 60 * is_given("late", step - 1) + 5 * is_given("near", step - 1) +
                          30 * is_given("split", step - 1);
    pthread_t thread;
    if (has_begun("thread", &threads) && !pthread_create(&thread, NULL, exchange, NULL))
        pthread_join(thread, NULL);
    else
        exchange(NULL);
    MPI_Send(out, step % 1000 * 2 + 1, MPI_CHAR, 1 - rank, 1, MPI_COMM_WORLD);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    MPI_Irecv(in[1], sizeof in[1], MPI_CHAR, 1 - rank, 1, MPI_COMM_WORLD, request);
    for (int left = is_given("long", step) * 5000; left; left--)
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    crash_if_asked();
    minutes += 60 * rank * is_given("late", step) + (55 + 5 * rank) * is_given("near", step) +
               (30 + 30 * rank) * is_given("split", step);
}

int main(int argc, char **argv)
{
    MPI_Request request;
    int drift = 0;
    words = argv;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MT_region_begin("run");
    MPI_Irecv(in[1], sizeof in[1], MPI_CHAR, 1 - rank, 1, MPI_COMM_WORLD, &request);
    minutes += 600;
    MPI_Barrier(MPI_COMM_WORLD);
    crash_if_asked();
    for (step = 1; !is_given("steps", step - 1); step++) {
        if (is_given("start", step))
            MPI_Pcontrol(1);
        MT_region_begin("step");
        take_step(&request);
        drift = is_given("drift", step) ? step : drift;
        minutes += 1 + (drift ? step / drift : 0);
        MT_region_end("step");
    }
    MPI_Send(out, 0, MPI_CHAR, 1 - rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    minutes += 600;
    MT_region_end("run");
    return MPI_Finalize();
}
