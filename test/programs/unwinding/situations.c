/* usage: situations NAME...   Each situation ends in MPI_Barrier, called by `meet`. */
#include "foreign_stack.h"

#include <dlfcn.h>
#include <mpi.h>
#include <mpt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 10 };

static void meet(void)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): programs do it */
    MPI_Barrier(MPI_COMM_SELF);
}

static void twice(void)
{
    for (int i = 0; i < 2; i++)
        meet();
}

static char *mapped(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *thread_a(void *unused)
{
    twice();
    return unused;
}

static void *thread_b(void *unused)
{
    twice();
    return unused;
}

/* The second gets the stack of the first. */
static void threads(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, i ? thread_b : thread_a, NULL);
        pthread_join(thread, NULL);
    }
}

static void fibre_a(void)
{
    twice();
}

static void fibre_b(void)
{
    twice();
}

static void fibres(void)
{
    static ucontext_t outside, fibre;
    for (volatile int i = 0; i < 2; i++) {
        getcontext(&fibre);
        fibre.uc_stack = (stack_t){.ss_sp = mapped(STACK_BYTES), .ss_size = STACK_BYTES};
        fibre.uc_link = &outside;
        makecontext(&fibre, i ? fibre_b : fibre_a, 0);
        swapcontext(&outside, &fibre);
        munmap(fibre.uc_stack.ss_sp, STACK_BYTES);
    }
}

static void handler(int number)
{
    (void)number;
    twice();
}

static void signalled(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    twice();
    return MPI_SUCCESS;
}

static void called_back(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
}

static void plugins(void)
{
    for (int i = 0; i < 3; i++) {
        void *plugin = dlopen(i % 2 ? "./two.so" : "./one.so",
                              RTLD_NOW | (getenv("DEEP_BIND") ? RTLD_DEEPBIND : 0));
        void (*function)(void (*)(void)) = dlsym(plugin, i % 2 ? "plugin_two" : "plugin_one");
        printf("plug-in at %p\n", (void *)function);
        function(twice);
        dlclose(plugin);
    }
}

static void untabled(void)
{
    call_untabled(twice);
}

static void generated(void)
{
    size_t size = end_of_untabled - (const char *)call_untabled;
    char *code = memcpy(mapped(size), (const void *)call_untabled, size);
    mprotect(code, size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(code, code + size);
    ((void (*)(void (*)(void)))code)(twice);
}

/* What lies above the stack is first junk, and then not mapped. */
static void foreign_stack(void)
{
    char *top = mapped(2 * STACK_BYTES) + STACK_BYTES;
    memset(top, 0x5a, 64);
    call_on_stack(twice, top);
    mprotect(top, STACK_BYTES, PROT_NONE);
    call_on_stack(twice, top);
}

static void descend(int levels)
{
    if (levels)
        descend(levels - 1);
    else
        meet();
}

static void deep(void)
{
    descend(253);
    descend(252);
    descend(50000);
}

static void branch(int levels)
{
    if (!levels) {
        descend(200);
        return;
    }
    branch(levels - 1);
    branch(levels - 1);
}

static void varied(void)
{
    branch(9);
}

static volatile sig_atomic_t ticks;

static void on_tick(int number)
{
    (void)number;
    meet();
    ticks++;
}

/* Blocks of this size take malloc's lock, once there has been a second thread. */
static void interrupted_malloc(void)
{
    threads();
    signal(SIGALRM, on_tick);
    for (int seen = 0; seen < 300; seen++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
        while (ticks == seen)
            free(malloc(4000));
    }
}

static void on_crash(int number)
{
    twice();
    signal(number, SIG_DFL);
}

static void crash(void)
{
    signal(SIGSEGV, on_crash);
    *(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1; /* fault */
}

static void *starved_thread(void *unused)
{
    struct rlimit before, tight;
    long pages = 0;
    FILE *sizes = fopen("/proc/self/statm", "r");
    char line[100];
    if (fgets(line, sizeof line, sizes))
        pages = strtol(line, NULL, 10);
    fclose(sizes);
    getrlimit(RLIMIT_AS, &before);
    tight = (struct rlimit){pages * sysconf(_SC_PAGESIZE) + (6 << 20), before.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
    twice();
    setrlimit(RLIMIT_AS, &before);
    meet();
    return unused;
}

/* The new thread takes over the ring of the last. */
static void starved(void)
{
    pthread_t thread;
    threads();
    pthread_create(&thread, NULL, starved_thread, NULL);
    pthread_join(thread, NULL);
}

static void annotate(void)
{
    MT_region_begin("region");
    MT_marker("marker");
    MT_region_end("region");
}

static void annotated(void)
{
    annotate();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } situations[] = {{"threads", threads},
                      {"fibres", fibres},
                      {"signalled", signalled},
                      {"called_back", called_back},
                      {"plugins", plugins},
                      {"untabled", untabled},
                      {"generated", generated},
                      {"foreign_stack", foreign_stack},
                      {"deep", deep},
                      {"varied", varied},
                      {"interrupted_malloc", interrupted_malloc},
                      {"crash", crash},
                      {"starved", starved},
                      {"annotated", annotated}};
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof situations / sizeof *situations; i++)
            if (!strcmp(argv[word], situations[i].name))
                situations[i].run();
    return MPI_Finalize();
}
