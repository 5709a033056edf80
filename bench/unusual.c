/* The time of one call in patterns that percall.c lacks, on one rank.
 * usage: unusual PATTERN CALLS [shut]; main lists the patterns.
 * "plugin" opens this file's shared object, which lies beside the program as PROGRAM.so. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 10000, TAGS = 30000, SIZES = 900 };

static void exchange(MPI_Comm comm, int tag)
{
    double out = 1, in;
    MPI_Send(&out, 1, MPI_DOUBLE, 0, tag, comm);
    MPI_Recv(&in, 1, MPI_DOUBLE, 0, tag, comm, MPI_STATUS_IGNORE);
}

void sendrecv(long calls)
{
    for (long i = 0; i < calls; i += 2)
        exchange(MPI_COMM_WORLD, 1);
}

/* A flight recorder counts what it drops for each of them. */
static void tags(long calls)
{
    for (long i = 0; i < calls; i += 2)
        exchange(MPI_COMM_WORLD, (int)(i / 2 % TAGS));
}

static void sizes(long calls)
{
    char out[SIZES] = {0}, in[SIZES];
    for (long i = 0; i < calls; i += 2) {
        MPI_Send(out, (int)(i / 2 % SIZES), MPI_CHAR, 0, 1, MPI_COMM_WORLD);
        MPI_Recv(in, SIZES, MPI_CHAR, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* Finishing must allow for the message outside the trace when it pairs the others. */
static void bracket(long calls)
{
    MPI_Pcontrol(0);
    exchange(MPI_COMM_WORLD, 1);
    MPI_Pcontrol(1);
    sendrecv(calls);
}

static void swap(long calls)
{
    double out = 1, in;
    for (long i = 0; i < calls; i++)
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, 0, 1, &in, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void bcast(long calls)
{
    double value = 1;
    for (long i = 0; i < calls; i++)
        MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

/* One of the many functions that calls.table does not mark as hot. */
static void gather(long calls)
{
    double out = 1, in;
    for (long i = 0; i < calls; i++)
        MPI_Gather(&out, 1, MPI_DOUBLE, &in, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void testall(long calls)
{
    static MPI_Request requests[REQUESTS];
    int done;
    for (int i = 0; i < REQUESTS; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &requests[i]);
    for (long i = 0; i < calls; i++)
        MPI_Testall(REQUESTS, requests, &done, MPI_STATUSES_IGNORE);
    for (int i = 0; i < REQUESTS; i++)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
}

static void *exchange_on_self(void *calls)
{
    for (long i = 0; i < *(long *)calls; i += 2)
        exchange(MPI_COMM_SELF, 1);
    return NULL;
}

static void threads(long calls)
{
    pthread_t other;
    calls /= 2;
    pthread_create(&other, NULL, exchange_on_self, &calls);
    sendrecv(calls);
    pthread_join(other, NULL);
}

static void plugin(long calls)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.so", program_invocation_name);
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle) {
        fprintf(stderr, "%s\n", dlerror());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    ((void (*)(long))dlsym(handle, "sendrecv"))(calls);
}

/* Each edge counts as a call. */
static void regions(long calls)
{
    void (*begin)(const char *) = dlsym(RTLD_DEFAULT, "MT_region_begin"),
                             (*end)(const char *) = dlsym(RTLD_DEFAULT, "MT_region_end");
    for (long i = 0; begin && i < calls; i += 2) {
        begin("solve");
        end("solve");
    }
}

int main(int argc, char **argv)
{
    static const struct pattern {
        const char *name;
        void (*run)(long calls);
        int level;
    } patterns[] = {
        {"testall", testall, MPI_THREAD_SINGLE},   {"multiple", sendrecv, MPI_THREAD_MULTIPLE},
        {"threads", threads, MPI_THREAD_MULTIPLE}, {"plugin", plugin, MPI_THREAD_SINGLE},
        {"regions", regions, MPI_THREAD_SINGLE},   {"tags", tags, MPI_THREAD_SINGLE},
        {"bracket", bracket, MPI_THREAD_SINGLE},   {"swap", swap, MPI_THREAD_SINGLE},
        {"bcast", bcast, MPI_THREAD_SINGLE},       {"gather", gather, MPI_THREAD_SINGLE},
        {"sizes", sizes, MPI_THREAD_SINGLE}};
    const struct pattern *pattern = NULL;
    for (size_t i = 0; argc > 2 && i < sizeof patterns / sizeof *patterns; i++)
        if (!strcmp(argv[1], patterns[i].name))
            pattern = &patterns[i];
    if (!pattern)
        return 2;
    long calls = strtol(argv[2], NULL, 10);
    int level;
    MPI_Init_thread(&argc, &argv, pattern->level, &level);
    if (argc > 3)
        MPI_Pcontrol(0);
    double begin = MPI_Wtime();
    pattern->run(calls);
    printf("percall_ns %.2f\n", (MPI_Wtime() - begin) / (double)calls * 1e9);
    MPI_Finalize();
}
