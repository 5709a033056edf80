/* Threads pass messages round a ring of ranks. A message's size follows from its step, so a wrong
 * arrow joins unequal sizes. Each rank counts its sends in a mapped file, which outlives a kill.
 *
 * Options are NAME=NUMBER words; see `options`. A run that reaches its end exits with `code`. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { FINALIZE, KILLED, TERMINATED, SEGFAULT, ABORT, EXIT, HANG };

static long steps = 100, threads, waves = 1, polls, brackets, new_tags, new_comms, alone, shared;
static long command_step, flush_step, ending, kill_step, kill_ns, code, change_folder;
static long kill_signal = SIGKILL, victim = -1, until_told;
static const struct {
    const char *name;
    long *value;
} options[] = {
    {"steps", &steps},
    {"threads", &threads}, /* at a time; 0 for the main thread alone */
    {"waves", &waves},     /* of such threads */
    {"polls", &polls},
    {"brackets", &brackets}, /* their length in steps, to which a rank adds its number */
    {"new_tags", &new_tags},
    {"new_comms", &new_comms},
    {"alone", &alone},         /* messages to itself for each one to the next rank */
    {"shared", &shared},       /* all threads use one tag */
    {"ending", &ending},       /* of the last rank, for which the others then wait */
    {"kill_step", &kill_step}, /* the signal comes kill_ns after the first thread begins it */
    {"kill_ns", &kill_ns},     /* MPI_Finalize counts as the step after the last */
    {"kill_signal", &kill_signal},
    {"victim", &victim},             /* the rank that gets the signal; -1 for all */
    {"until_told", &until_told},     /* microseconds a step, until there is a file "stop" */
    {"command_step", &command_step}, /* before which the last rank runs $BUSY_COMMAND */
    {"flush_step", &flush_step},
    {"code", &code},
    {"change_folder", &change_folder},
};

static struct {
    atomic_long begun, finished; /* the latter only if the gate was open throughout */
    long peak_kib, pid;
} * sends;
static atomic_long gate_changes; /* a multiple of 4 while it is open for certain */
static int rank, size;
static pthread_barrier_t wave_done;

static void pass(long step, int to, int from, int tag, MPI_Comm comm)
{
    char out[251] = {0}, in[sizeof out];
    MPI_Request request;
    int done = 0;
    MPI_Irecv(in, sizeof in, MPI_CHAR, step % 3 ? from : MPI_ANY_SOURCE, tag, comm, &request);
    if (polls && step % 2)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    long gate = gate_changes;
    sends->begun++;
    MPI_Send(out, step % sizeof out, MPI_CHAR, to, tag, comm); /* the send */
    sends->finished += gate % 4 == 0 && gate == gate_changes;
    while (polls && !done)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void arm_kill(void)
{
    if (victim >= 0 && victim != rank)
        return;
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = kill_signal},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = kill_ns}, NULL);
}

static int goes_on(long step)
{
    if (!until_told)
        return step < steps;
    usleep(until_told);
    int stop = rank == 0 && access("stop", F_OK) == 0;
    MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return !stop;
}

static void *work(void *number)
{
    long thread = (long)number;
    for (long step = 0; goes_on(step); step++) {
        int tag = new_tags ? step : shared ? 0 : thread;
        if (kill_ns && !thread && step == kill_step)
            arm_kill();
        if (command_step && !thread && step == command_step && rank == size - 1 &&
            system("unset LD_PRELOAD; eval \"$BUSY_COMMAND\"") == -1)
            abort();
        if (flush_step && !thread && step == flush_step)
            MPI_Pcontrol(2);
        if (brackets && !thread && step % (brackets + rank) == 0) {
            MPI_Pcontrol(++gate_changes % 4 == 3);
            gate_changes++;
        }
        MPI_Comm comm = MPI_COMM_WORLD;
        if (new_comms)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (step % (alone + 1))
            pass(step + shared * 100 * thread, 0, 0, tag, MPI_COMM_SELF);
        else
            pass(step + shared * 100 * thread, (rank + 1) % size, (rank + size - 1) % size, tag,
                 comm);
        if (!thread && step % (10 * (alone + 1)) == 0)
            MPI_Barrier(comm);
        if (new_comms)
            MPI_Comm_free(&comm);
    }
    return NULL;
}

/* A thread that ended before the next one began would hand its ring and location on to it. */
static void *work_beside_others(void *number)
{
    work(number);
    pthread_barrier_wait(&wave_done);
    return NULL;
}

static void start_counting(void)
{
    char name[32];
    snprintf(name, sizeof name, "sends.%d", rank);
    int fd = open(name, O_RDWR | O_CREAT, 0666); /* another job may have it mapped */
    if (ftruncate(fd, sizeof *sends) != 0)
        abort();
    sends = mmap(NULL, sizeof *sends, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    memset((void *)sends, 0, sizeof *sends);
    sends->pid = getpid();
}

static void end_badly(void)
{
    if (rank < size - 1 || ending == HANG) {
        MPI_Request request;
        MPI_Issend(NULL, 0, MPI_CHAR, size - 1, 998, MPI_COMM_WORLD, &request);
        MPI_Recv(NULL, 0, MPI_CHAR, size - 1, 999, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* stuck */
    }
    for (int other = 0; other < size - 1; other++)
        MPI_Probe(other, 998, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(200000);
    if (ending == ABORT)
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (ending == EXIT)
        exit(9);
    raise(ending == KILLED ? SIGKILL : ending == TERMINATED ? SIGTERM : SIGSEGV);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        for (size_t k = 0; k < sizeof options / sizeof *options; k++)
            if (strstr(argv[i], options[k].name) == argv[i])
                *options[k].value = atol(strchr(argv[i], '=') + 1);
    int level;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    start_counting();
    if (kill_ns)
        MPI_Barrier(MPI_COMM_WORLD);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (change_folder && chdir("/") != 0)
        abort();
    if (!threads)
        work(NULL);
    else
        pthread_barrier_init(&wave_done, NULL, threads);
    pthread_t *workers = calloc(threads + 1, sizeof *workers);
    for (long wave = 0; wave < waves; wave++) {
        for (long i = 0; i < threads; i++)
            pthread_create(&workers[i], NULL, work_beside_others, (void *)i);
        for (long i = 0; i < threads; i++)
            pthread_join(workers[i], NULL);
    }
    free(workers);
    if (ending)
        end_badly();
    if (kill_ns && kill_step == steps)
        arm_kill();
    if (!kill_ns || kill_step == steps)
        MPI_Finalize();
    while (kill_ns)
        pause();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    sends->peak_kib = usage.ru_maxrss;
    return code;
}
