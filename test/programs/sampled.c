/* Does between its calls what its arguments say, in their order. Work is counted in CPU time, so
 * its samples do not depend on the machine's load. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double cpu_ms(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* clang-format off */
#define WORK(ms) for (double end = cpu_ms() + (ms); cpu_ms() < end;) for (volatile int i = 0; i < 300000; i++) continue

#ifdef PLUGIN
void PLUGIN(int ms) { WORK(ms); }
#else
static inline __attribute__((always_inline)) void inner(int ms) { WORK(ms); }
__attribute__((noinline)) void outer(int ms) { inner(ms); }
__attribute__((noinline)) void other(int ms) { WORK(ms); }
/* clang-format on */

static void *load(void *name)
{
    char path[64];
    snprintf(path, sizeof path, "./%s.so", (const char *)name);
    return dlopen(path, RTLD_NOW);
}

static void run_plugin(char *name, int ms, int loaded_by_another_thread)
{
    void *plugin;
    pthread_t thread;
    if (!loaded_by_another_thread)
        plugin = load(name);
    else if (pthread_create(&thread, NULL, load, name) || pthread_join(thread, &plugin))
        abort();
    ((void (*)(int))dlsym(plugin, name))(ms);
    if (!loaded_by_another_thread)
        dlclose(plugin);
}

static void copy(int ms)
{
    static char from[1 << 20], to[sizeof from];
    void *(*volatile in_c_library)(void *, const void *, size_t) = memcpy;
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        in_c_library(to, from, sizeof from);
}

static int there[2], back[2];

static void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

static void storm(int ms)
{
    pthread_t thread;
    char byte = 0;
    if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, echo, NULL))
        abort();
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            abort();
}

static pthread_barrier_t worked;

static void *work_once(void *ms)
{
    other(*(int *)ms);
    pthread_barrier_wait(&worked);
    pause();
    return NULL;
}

static void start_workers(int ms)
{
    enum { WORKERS = 3 };
    pthread_barrier_init(&worked, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&(pthread_t){0}, NULL, work_once, &ms);
    pthread_barrier_wait(&worked);
}

static void *call_and_work(void *ms)
{
    MPI_Barrier(MPI_COMM_SELF);
    usleep(400000);
    other(*(int *)ms);
    MPI_Barrier(MPI_COMM_SELF);
    return NULL;
}

static int descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* A word is NAME or NAME=MILLISECONDS. */
static void obey(char *word)
{
    char *name = strsep(&word, "=");
    int ms = word ? (int)strtol(word, NULL, 10) : 0;
    pthread_t thread;
    if (!strcmp(name, "outer"))
        outer(ms);
    else if (!strcmp(name, "other"))
        other(ms);
    else if (!strcmp(name, "sleep"))
        usleep(ms * 1000);
    else if (!strcmp(name, "copy"))
        copy(ms);
    else if (!strcmp(name, "storm"))
        storm(ms);
    else if (!strcmp(name, "workers"))
        start_workers(ms);
    else if (!strcmp(name, "thread") && !pthread_create(&thread, NULL, call_and_work, &ms))
        pthread_join(thread, NULL);
    else if (!strcmp(name, "on") || !strcmp(name, "off"))
        MPI_Pcontrol(!strcmp(name, "on"));
    else if (!strcmp(name, "call"))
        MPI_Barrier(MPI_COMM_WORLD);
    else if (!strcmp(name, "calls"))
        for (double end = cpu_ms() + ms; cpu_ms() < end;)
            for (int i = 0; i < 1000; i++)
                MPI_Barrier(MPI_COMM_SELF);
    else if (!strcmp(name, "descriptors"))
        printf("%d\n", descriptors());
    else if (!strcmp(name, "kill"))
        raise(SIGKILL);
    else
        run_plugin(name + (*name == '+'), ms, *name == '+');
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* "1:word" is only for rank 1. */
    for (char **word = argv + 1; *word; word++)
        if ((*word)[1] != ':' || **word - '0' == rank)
            obey(*word + ((*word)[1] == ':' ? 2 : 0));
    return MPI_Finalize();
}
#endif
