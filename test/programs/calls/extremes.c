/* extremes SCENARIO COUNT: very many polls, threads or tags, and very large messages. Two ranks. */
#include <dirent.h>
#include <mpi.h>
#include <mpt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define WORLD MPI_COMM_WORLD
#define NO MPI_STATUS_IGNORE

static int me, other, count;
static pthread_barrier_t started;

static void polls(void)
{
    int flag, value;
    MPI_Request request;
    MPI_Message message;
    MPI_Irecv(&value, 1, MPI_INT, other, 0, WORLD, &request);
    for (int i = 0; me == 0 && i < count; i++) {
        MPI_Test(&request, &flag, NO);
        MPI_Iprobe(other, 1, WORLD, &flag, NO);
        MPI_Improbe(other, 2, WORLD, &flag, &message, NO);
    }
    MPI_Barrier(WORLD);
    MPI_Send(&me, 1, MPI_INT, other, 0, WORLD);
    MPI_Wait(&request, NO);
}

static void *talk_to_self(void *tag)
{
    MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT, me, (int)(long)tag, me, (int)(long)tag, WORLD, NO);
    return NULL;
}

static void *born_early(void *tag)
{
    MT_region_begin("before MPI_Init");
    pthread_barrier_wait(&started);
    talk_to_self(tag);
    MT_region_end("before MPI_Init");
    return NULL;
}

static int entries_in(const char *path)
{
    int entries = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        entries++;
    closedir(folder);
    return entries;
}

static void brief_threads(void)
{
    int descriptors = entries_in("/proc/self/fd");
    for (int i = 0; me == 0 && i < count; i += 2) {
        pthread_t threads[2];
        for (long t = 0; t < 2; t++)
            pthread_create(&threads[t], NULL, talk_to_self, (void *)t);
        for (int t = 0; t < 2; t++)
            pthread_join(threads[t], NULL);
    }
    printf("descriptors %d\n", entries_in("/proc/self/fd") - descriptors);
}

static void communicators(void)
{
    for (int i = 0; i < count; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        MPI_Barrier(comm);
        MPI_Comm_free(&comm);
    }
}

/* Both threads use one channel, and a message's size says which it is. */
static void *race(void *first)
{
    char bytes[4096] = {0};
    for (int size = (int)(long)first; size < count; size += 2)
        if (me == 0)
            MPI_Ssend(bytes, size, MPI_CHAR, 1, 0, WORLD);
        else
            MPI_Recv(bytes, sizeof bytes, MPI_CHAR, 0, 0, WORLD, NO);
    return NULL;
}

static void one_channel(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, race, (void *)1);
    race(0);
    pthread_join(thread, NULL);
    count = 1;
    race(0);
}

/* Rank 1 leaves the first message out, so that every channel has to be counted. */
static void tags(void)
{
    enum { BATCH = 1000 };
    for (int tag = 0; tag < count; tag++) {
        if (me == 1 && tag == 1)
            MT_trace_start();
        if (me == 0)
            MPI_Send(NULL, 0, MPI_INT, 1, tag, WORLD);
        else
            MPI_Recv(NULL, 0, MPI_INT, 0, tag, WORLD, NO);
        if (tag % BATCH == 0)
            PMPI_Barrier(WORLD);
    }
}

static void tags_outside(void)
{
    MT_trace_stop();
    for (int tag = 0; tag < count; tag++)
        MPI_Sendrecv_replace(NULL, 0, MPI_INT, me, tag, me, tag, WORLD, NO);
    MT_trace_start();
    MPI_Sendrecv_replace(NULL, 0, MPI_INT, me, count / 2, me, count / 2, WORLD, NO);
}

/* `count` MiB. The sender repeats one block; only a real transfer needs the memory. */
static void large(int really)
{
    static char block[1 << 20];
    MPI_Datatype whole, repeated;
    MPI_Request request;
    MPI_Type_contiguous(sizeof block, MPI_CHAR, &whole);
    MPI_Type_create_resized(whole, 0, 0, &repeated);
    MPI_Type_commit(&whole);
    MPI_Type_commit(&repeated);
    if (!really) {
        MPI_Bcast(block, count, repeated, 0, MPI_COMM_SELF);
    } else if (me == 0) {
        MPI_Send(block, count, repeated, 1, 0, WORLD);
    } else {
        void *room = malloc((size_t)(count + 1) << 20);
        MPI_Irecv(room, count + 1, whole, 0, 0, WORLD, &request);
        MPI_Wait(&request, NO);
        free(room);
    }
}

int main(int argc, char **argv)
{
    const char *scenario = argv[1];
    int level, threaded = strstr(scenario, "threads") != NULL;
    pthread_t early = {0};
    count = atoi(argv[2]);
    pthread_barrier_init(&started, NULL, 2);
    if (!strcmp(scenario, "brief_threads"))
        pthread_create(&early, NULL, born_early, NULL);
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(WORLD, &me);
    other = 1 - me;
    if (me == 0 || strcmp(scenario, "tags") != 0)
        MT_trace_start();
    if (!strcmp(scenario, "polls")) {
        polls();
    } else if (!strcmp(scenario, "brief_threads")) {
        pthread_barrier_wait(&started);
        pthread_join(early, NULL);
        brief_threads();
    } else if (!strcmp(scenario, "racing_threads")) {
        one_channel();
    } else if (!strcmp(scenario, "communicators")) {
        communicators();
    } else if (!strcmp(scenario, "tags")) {
        tags();
    } else if (!strcmp(scenario, "tags_outside")) {
        tags_outside();
    } else {
        large(!strcmp(scenario, "large_message"));
    }
    MT_trace_stop();
    struct rusage before, usage;
    getrusage(RUSAGE_SELF, &before);
    MPI_Finalize();
    getrusage(RUSAGE_SELF, &usage);
    printf("peak_kib %ld\nfinalize_kib %ld\n", usage.ru_maxrss, usage.ru_maxrss - before.ru_maxrss);
}
