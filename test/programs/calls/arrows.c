/* Ways to put the counts of two ranks out of step, chosen by the argument. A message's size tells
 * which one it is. */
#include <mpi.h>
#include <mpt.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, BRIDGES = 5, SENDS = 8 };

static char bytes[64];
static int me;
static jmp_buf escape;

static void pass_on(MPI_Comm comm, int size, int room, int tag)
{
    int inter;
    PMPI_Comm_test_inter(comm, &inter);
    if (me == 0)
        MPI_Send(bytes, size, MPI_CHAR, !inter, tag, comm);
    else
        MPI_Recv((char[64]){0}, room, MPI_CHAR, 0, tag, comm, MPI_STATUS_IGNORE);
}

static void pass(int size, int tag)
{
    pass_on(MPI_COMM_WORLD, size, sizeof bytes, tag);
}

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(escape, 1);
}

static void abandon_outside(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MT_trace_stop();
    if (!setjmp(escape))
        pass_on(MPI_COMM_WORLD, 8, 4, 0);
    /* With one size, and every send ahead of the receives, only the counts can tell. */
    MT_trace_start();
    for (int i = 0; me == 0 && i < 3; i++)
        pass(2, 0);
    pass(5, 1);
    for (int i = 0; me == 1 && i < 3; i++)
        pass(2, 0);
}

static void truncate_receives(void)
{
    MPI_Request request;
    pass_on(MPI_COMM_WORLD, 8, 4, 0);
    if (me == 0) {
        pass(9, 0);
    } else {
        MPI_Irecv(bytes, 4, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    pass(3, 0);
}

static void free_receives(void)
{
    static char rooms[2][8];
    MPI_Request request;
    for (int tag = 0; tag < 2; tag++) {
        if (me == 0) {
            MPI_Ssend(bytes, 8, MPI_CHAR, 1, tag, MPI_COMM_WORLD);
            continue;
        }
        MPI_Irecv(rooms[tag], 8, MPI_CHAR, tag ? MPI_ANY_SOURCE : 0, tag, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    }
    pass(3, 0);
}

static void leave_unreceived(void)
{
    pass(3, 0);
    if (me == 0)
        pass(4, 0);
}

static void meet_thrice(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, bytes, 1, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The receiver expects too much, and then too little. */
static void fail_collectives(void)
{
    MPI_Request request;
    for (int room = 8; room > 0; room -= 6) {
        MPI_Bcast(bytes, me ? room : 4, MPI_CHAR, 0, MPI_COMM_WORLD);
        MPI_Ibcast(bytes, me ? room : 4, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    meet_thrice();
}

static void refuse_on_one(void)
{
    if (me == 1)
        MPI_Bcast(bytes, -1, MPI_CHAR, 0, MPI_COMM_WORLD);
    meet_thrice();
}

/* The root cannot know that the other rank was refused. MPI itself may be out of step afterwards,
 * so what follows is a broadcast too, and nobody looks at its data. */
static void refuse_what_another_completes(void)
{
    MPI_Request request;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Bcast(bytes, me ? -1 : 4, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Bcast(bytes, 4, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Ibcast(bytes, me ? -1 : 0, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
    if (me == 0)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Comm parents[THREADS], alone[THREADS];
static int tag_step;

static void *build_bridges(void *slot)
{
    int thread = (int)((MPI_Comm *)slot - parents);
    for (int i = 0; i < BRIDGES; i++) {
        MPI_Comm bridge;
        MPI_Intercomm_create(alone[thread], 0, parents[thread], !me, thread * tag_step, &bridge);
        pass_on(bridge, thread + 1, sizeof bytes, 0);
        MPI_Comm_free(&bridge);
    }
    return NULL;
}

static void bridges_with_one_tag(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
        MPI_Comm_dup(MPI_COMM_SELF, &alone[i]);
    }
    /* The ranks start their threads in opposite orders. */
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, build_bridges, &parents[me ? THREADS - 1 - i : i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void bridges_with_own_tags(void)
{
    tag_step = 1;
    bridges_with_one_tag();
}

/* As push_back does. The odd sends go to the first Waitall, and the even ones to the second. */
static void copy_requests(void)
{
    MPI_Request request, lists[2][SENDS / 2];
    pass(1, SENDS);
    for (int i = 0; i < SENDS; i++) {
        if (me == 1) {
            pass(i + 1, i);
            continue;
        }
        MPI_Isend(bytes, i + 1, MPI_CHAR, 1, i, MPI_COMM_WORLD, &request);
        lists[i % 2][i / 2] = request;
    }
    for (int list = 1; me == 0 && list >= 0; list--)
        MPI_Waitall(SENDS / 2, lists[list], MPI_STATUSES_IGNORE);
}

/* The first two messages have one end in the trace each. Rank 1 completes them in the other order.
 */
static void overtake_outside(void)
{
    MPI_Request request;
    if (me == 1)
        MPI_Irecv(bytes, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
    MT_trace_stop();
    pass(1, 0);
    MT_trace_start();
    if (me == 0)
        pass(1, 0);
    pass(2, 1);
    if (me == 1)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Messages before, between and after two brackets, of which the receiver opens one late or not. */
static void pass_around_brackets(int lateness)
{
    for (int i = 0; i < 12; i++) {
        int step = me == 1 && i < 6 ? i - lateness : i;
        if (step == 2 || step == 7)
            MT_trace_start();
        if (i == 0 || step == 4 || step == 10)
            MT_trace_stop();
        pass(1, 0);
    }
}

static void bracket_alike(void)
{
    pass_around_brackets(0);
}

static void bracket_late(void)
{
    pass_around_brackets(1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } turns[] = {{"abandon", abandon_outside},
                 {"truncate", truncate_receives},
                 {"free", free_receives},
                 {"unreceived", leave_unreceived},
                 {"fail", fail_collectives},
                 {"refuse", refuse_on_one},
                 {"refuse-completed", refuse_what_another_completes},
                 {"bridges-one-tag", bridges_with_one_tag},
                 {"bridges-own-tags", bridges_with_own_tags},
                 {"copy", copy_requests},
                 {"overtake", overtake_outside},
                 {"alike", bracket_alike},
                 {"late", bracket_late}};
    int level = strstr(argv[1], "bridges") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MT_trace_start();
    for (size_t i = 0; i < sizeof turns / sizeof *turns; i++)
        if (!strcmp(argv[1], turns[i].name))
            turns[i].run();
    MT_trace_stop();
    MPI_Finalize();
}
