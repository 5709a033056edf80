/* Does what its arguments say, in order. "2/word" is for rank 2 alone, and "word=text" passes a
 * text. START and STOP, if defined, name the functions behind "start" and "stop". */
#include <mpi.h>
#include <mpt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef START
void START(void), STOP(void);
#endif

static int rank, size;

static void run(char *word);

/* "skip=N" lets N hours pass at once, for a tracer with TRACE_CYCLE_COUNTER=no. */
static _Thread_local int skipped_hours;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += 3600 * skipped_hours;
    return result;
}

/* Each step's messages have a size of their own, so a wrong arrow shows. */
static void steps(int count)
{
    static char out[4096], in[4096];
    static int step;
    for (; count > 0; count--) {
        MPI_Request request;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Irecv(in, sizeof in, MPI_CHAR, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, ++step, MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void *run_list(void *list)
{
    for (char *rest = list, *word; (word = strsep(&rest, ","));)
        run(word);
    return NULL;
}

static void repeat(const char *list)
{
    for (int i = 0; i < 50; i++) {
        char *copy = strdup(list);
        run_list(copy);
        free(copy);
    }
}

static int deleted(MPI_Comm comm, int key, void *list, void *state)
{
    run_list(list);
    return MPI_SUCCESS;
}

static void in_callback(char *list)
{
    int key;
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, deleted, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_WORLD, key, list);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
}

static void in_thread(char *list)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_list, list);
    pthread_join(thread, NULL);
}

static void init(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
}

static void run(char *word)
{
    if (word[1] == '/' && word[0] - '0' != rank)
        return;
    char *text = word + (word[1] == '/' ? 2 : 0), *name = strsep(&text, "=");
#define ON(wanted, action)                                                                         \
    if (!strcmp(name, wanted)) {                                                                   \
        action;                                                                                    \
        return;                                                                                    \
    }
#ifdef START
    ON("start", START())
    ON("stop", STOP())
#endif
    ON("init", init())
    ON("finalize", MPI_Finalize())
    ON("steps", steps(atoi(text)))
    ON("local", MPI_Comm_size(MPI_COMM_WORLD, &size))
    ON("pcontrol", MPI_Pcontrol(atoi(text)))
    ON("sleep", usleep(1000 * atoi(text)))
    ON("skip", skipped_hours += atoi(text))
    ON("begin", MT_region_begin(text))
    ON("end", MT_region_end(text))
    ON("mark", MT_marker(text))
    ON("repeat", repeat(text))
    ON("thread", in_thread(text))
    ON("callback", in_callback(text))
    ON("figures", printf("%lld %.0f %f %f\n", MT_get_mpi_counts(SEND_ID), MT_get_mpi_bytes(SEND_ID),
                         MT_get_elapsed_time(), MT_get_time()))
    abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        run(argv[i]);
    return 0;
}
