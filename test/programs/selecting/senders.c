/* TRACE_PIGGYBACK on 3 ranks; the arguments name the cases. Each message carries the value that was
 * attached to it, so rank 0 can judge every answer. It prints how many were right, wrong and
 * unknown. */
#include "../unseen.h"

#include <mpi.h>
#include <mpt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define ANY MPI_ANY_SOURCE

enum { MANY = 40, LARGE = 1 << 17 };

static int rank, right, wrong, unknown;
static long long in[MANY];
static MPI_Request requests[MANY];

static long long attach(void)
{
    static long long count;
    MT_set_piggyback(++count * 10 + rank);
    return count * 10 + rank;
}

static void send_on(MPI_Comm comm, int dest, int tag)
{
    MPI_Send(&(long long){attach()}, 1, MPI_LONG_LONG, dest, tag, comm);
}

static void send_some(int count, int tag)
{
    while (rank && count--)
        send_on(WORLD, 0, tag);
}

static void judge(int index, long long message)
{
    MT_sender sender;
    if (!MT_get_sender(index, &sender))
        unknown++;
    else
        ++*(sender.value == message && sender.rank == message % 10 ? &right : &wrong);
}

static void receive_some(int count, int source, int tag)
{
    while (!rank && count--) {
        MPI_Recv(in, 1, MPI_LONG_LONG, source, tag, WORLD, IGNORE);
        judge(0, in[0]);
    }
}

static void post_mixed(void)
{
    for (int i = 0; i < MANY; i++)
        MPI_Irecv(in + i, 1, MPI_LONG_LONG, i < 10 ? i % 2 + 1 : ANY, i % 3 ? 7 : MPI_ANY_TAG,
                  WORLD, requests + i);
}

static void reversed(void)
{
    send_some(MANY / 2, 7);
    if (rank)
        return;
    post_mixed();
    for (int i = MANY - 1; i >= 0; i--) {
        MPI_Wait(requests + i, IGNORE);
        judge(0, in[i]);
    }
}

static void arrays(void)
{
    int count, indices[MANY];
    send_some(MANY / 2, 7);
    if (rank)
        return;
    post_mixed();
    MPI_Waitall(10, requests + 30, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 10; i++)
        judge(i, in[30 + i]);
    MPI_Waitany(10, requests + 20, indices, IGNORE);
    judge(indices[0], in[20 + indices[0]]);
    while (MPI_Testsome(MANY, requests, &count, indices, MPI_STATUSES_IGNORE),
           count != MPI_UNDEFINED)
        for (int i = 0; i < count; i++)
            judge(indices[i], in[indices[i]]);
}

static void tags(void)
{
    for (int tag = 0; tag < 3; tag++)
        send_some(1, tag);
    for (int tag = 2; tag >= 0; tag--)
        receive_some(2, ANY, tag);
}

static void persistent(void)
{
    if (rank)
        MPI_Send_init(in, 1, MPI_LONG_LONG, 0, 0, WORLD, requests);
    for (int i = 0; !rank && i < 2; i++)
        MPI_Recv_init(in + i, 1, MPI_LONG_LONG, ANY, 0, WORLD, requests + i);
    for (int round = 0; round < 3; round++) {
        in[0] = attach();
        MPI_Startall(rank ? 1 : 2, requests);
        for (int i = !rank; i >= 0; i--) {
            MPI_Wait(requests + i, IGNORE);
            if (!rank)
                judge(0, in[i]);
        }
    }
    for (int i = !rank; i >= 0; i--)
        MPI_Request_free(requests + i);
}

static void matched(void)
{
    MPI_Message first, second;
    send_some(rank == 1 ? 3 : 0, 0);
    if (rank)
        return;
    MPI_Mprobe(ANY, 0, WORLD, &first, IGNORE);
    for (int found = 0; !found;)
        MPI_Improbe(1, MPI_ANY_TAG, WORLD, &found, &second, IGNORE);
    receive_some(1, 1, 0);
    MPI_Imrecv(in, 1, MPI_LONG_LONG, &second, requests);
    MPI_Wait(requests, IGNORE);
    judge(0, in[0]);
    MPI_Mrecv(in, 1, MPI_LONG_LONG, &first, IGNORE);
    judge(0, in[0]);
}

static void cancelled(void)
{
    if (!rank) {
        MPI_Irecv(in + 1, 1, MPI_LONG_LONG, 1, 0, WORLD, requests);
        MPI_Cancel(requests);
    }
    MPI_Barrier(WORLD);
    send_some(1, 0);
    receive_some(2, ANY, 0);
    if (!rank) {
        MPI_Wait(requests, IGNORE);
        judge(0, 0);
    }
}

static void sendrecv(void)
{
    MPI_Comm turned;
    MPI_Comm_split(WORLD, 0, -rank, &turned);
    static long long large[LARGE];
    large[0] = attach();
    MPI_Sendrecv_replace(large, LARGE, MPI_LONG_LONG, (3 - rank) % 3, 0, ANY, 0, turned, IGNORE);
    judge(0, large[0]);
    MPI_Sendrecv(&(long long){attach()}, 1, MPI_LONG_LONG, rank, 0, in, 1, MPI_LONG_LONG, rank, 0,
                 WORLD, IGNORE);
    judge(0, in[0]);
    MPI_Recv(in, 1, MPI_LONG_LONG, MPI_PROC_NULL, 0, WORLD, IGNORE);
    judge(0, 0);
    MPI_Comm_free(&turned);
}

static void failing(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    attach();
    if (rank == 1 && (!MPI_Send(in, -1, MPI_LONG_LONG, 0, 0, WORLD) ||
                      !MPI_Send(in, 1, MPI_LONG_LONG, 99, 0, WORLD) ||
                      MPI_Send(in, 2, MPI_LONG_LONG, 0, 0, WORLD)))
        abort();
    if (rank == 0 && (!MPI_Recv(in, -1, MPI_LONG_LONG, 1, 0, WORLD, IGNORE) ||
                      !MPI_Recv(in, 1, MPI_LONG_LONG, 1, 0, WORLD, IGNORE)))
        abort();
    send_some(1, 0);
    receive_some(2, ANY, 0);
}

static void probed(void)
{
    int found, count;
    MPI_Status status;
    send_some(rank == 1, 5);
    if (rank)
        return;
    MPI_Probe(ANY, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    receive_some(1, 1, 5);
    MPI_Iprobe(ANY, MPI_ANY_TAG, WORLD, &found, IGNORE);
    wrong += found || status.MPI_TAG != 5 || count != sizeof(long long);
}

static void freed(void)
{
    if (!rank) {
        MPI_Irecv(in + 1, 1, MPI_LONG_LONG, 1, 0, WORLD, requests);
        MPI_Request_free(requests);
    }
    send_some(rank == 1 ? 2 : 0, 0);
    receive_some(1, 1, 0);
}

static void unwrapped(void)
{
    for (int i = 0; rank == 2 && i < 3; i++)
        UNSEEN(Send)(in, 1, MPI_LONG_LONG, 0, 0, WORLD);
    receive_some(3, 2, 0);
}

/* The senders are in MPI_Finalize by the time that their messages are received. */
static void late(void)
{
    send_some(1, 0);
    if (rank)
        exit(MPI_Finalize());
    usleep(200000);
    receive_some(2, ANY, 0);
    printf("late %d %d %d\n", right, wrong, unknown);
    exit(MPI_Finalize());
}

static void *send_many(void *unused)
{
    for (int i = 0; i < MANY; i++)
        MPI_Send(&(long long){0}, 1, MPI_LONG_LONG, 0, 0, WORLD);
    return unused;
}

/* Rank 1 turns to threads, and rank 2 does not. */
static void threads(void)
{
    pthread_t others[2];
    send_on(WORLD, MPI_PROC_NULL, 0);
    for (int i = 0; rank == 1 && i < 2; i++)
        pthread_create(others + i, NULL, send_many, NULL);
    for (int i = 0; rank == 1 && i < 2; i++)
        pthread_join(others[i], NULL);
    send_some(rank == 2 ? 3 : 0, 0);
    receive_some(2 * MANY + 3, ANY, 0);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Nobody asks, and every message has a tag of its own. */
static void flood(void)
{
    long warm_kib = 0;
    for (int round = 0; rank < 2 && round < 60; round++) {
        for (int tag = round * 2000; tag < (round + 1) * 2000; tag++)
            if (rank)
                send_on(WORLD, 0, tag);
            else
                MPI_Recv(in, 1, MPI_LONG_LONG, 1, tag, WORLD, IGNORE);
        MPI_Sendrecv(NULL, 0, MPI_INT, !rank, 0, NULL, 0, MPI_INT, !rank, 0, WORLD, IGNORE);
        if (round == 10)
            warm_kib = peak_kib();
    }
    if (rank < 2)
        fprintf(stderr, "grew by %ld KiB\n", peak_kib() - warm_kib);
}

int main(int argc, char **argv)
{
#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(reversed),  CASE(arrays),    CASE(tags),    CASE(persistent), CASE(matched),
                 CASE(cancelled), CASE(sendrecv),  CASE(failing), CASE(probed),     CASE(freed),
                 CASE(threads),   CASE(unwrapped), CASE(flood),   CASE(late)};
    MPI_Init_thread(&argc, &argv, getenv("MULTIPLE") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 1; i < argc; i++)
        for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
            if (strcmp(argv[i], cases[c].name) != 0)
                continue;
            right = wrong = unknown = 0;
            cases[c].run();
            MPI_Barrier(WORLD);
            if (!rank)
                printf("%s %d %d %d\n", argv[i], right, wrong, unknown);
        }
    return MPI_Finalize();
}
