/* The time of one MPI call, in patterns that spend almost none inside MPI.
 * usage: percall allreduce|deep|sendrecv|halo|pingpong|pauses CALLS [shut]
 * pingpong takes two ranks and the others one. "shut" shuts the tracer's gate first. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { LONG_PAUSES = 4096 };

static double out = 1, in;

static void allreduce(long calls, int me)
{
    (void)me;
    for (long i = 0; i < calls; i++)
        MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* The same under as many frames as a real solver has. */
__attribute__((noinline)) static void descend(volatile int frames, long calls)
{
    if (frames)
        descend(frames - 1, calls);
    else
        allreduce(calls, 0);
    frames = 0;
}

static void deep(long calls, int me)
{
    (void)me;
    descend(15, calls);
}

static void sendrecv(long calls, int me)
{
    for (long i = 0; i < calls; i += 2) {
        MPI_Send(&out, 1, MPI_DOUBLE, me, 1, MPI_COMM_WORLD);
        MPI_Recv(&in, 1, MPI_DOUBLE, me, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void halo(long calls, int me)
{
    MPI_Request requests[2];
    for (long i = 0; i < calls; i += 3) {
        MPI_Irecv(&in, 1, MPI_DOUBLE, me, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, me, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void pingpong(long calls, int me)
{
    for (long i = 0; i < calls; i++)
        if (i % 2 == me)
            MPI_Send(&out, 1, MPI_DOUBLE, 1 - me, 1, MPI_COMM_WORLD);
        else
            MPI_Recv(&in, 1, MPI_DOUBLE, 1 - me, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static int descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* Prints the calls that took over 5 us: how many, the median and the longest. */
static void pauses(long calls, int me)
{
    static double seconds[LONG_PAUSES];
    double last = MPI_Wtime(), longest = 0;
    long count = 0;
    for (long i = 0; i < calls; i++) {
        allreduce(1, me);
        double now = MPI_Wtime();
        if (now - last > 5e-6)
            seconds[count++ % LONG_PAUSES] = now - last;
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    size_t kept = count < LONG_PAUSES ? count : LONG_PAUSES;
    qsort(seconds, kept, sizeof *seconds, descending);
    printf("pauses %ld\nmedian_us %.1f\nlongest_us %.1f\n", count, seconds[kept / 2] * 1e6,
           longest * 1e6);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long calls, int me);
    } patterns[] = {{"allreduce", allreduce}, {"deep", deep},         {"sendrecv", sendrecv},
                    {"halo", halo},           {"pingpong", pingpong}, {"pauses", pauses}};
    int me;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    long calls = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    if (argc > 3)
        MPI_Pcontrol(0);
    MPI_Barrier(MPI_COMM_WORLD);
    double begin = MPI_Wtime();
    for (size_t i = 0; argc > 1 && i < sizeof patterns / sizeof *patterns; i++)
        if (!strcmp(argv[1], patterns[i].name))
            patterns[i].run(calls, me);
    double ns = (MPI_Wtime() - begin) / (double)calls * 1e9;
    MPI_Finalize();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (me == 0)
        printf("percall_ns %.2f\npeak_kib %ld\n", ns, usage.ru_maxrss);
}
