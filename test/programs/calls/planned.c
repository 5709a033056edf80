/* Carries out plan.RANK, one step a line, and writes to truth.RANK what its receives really got.
 * Every step but "on" and "off" is one recorded call; what it needs beside that goes to PMPI.
 * With HIDES defined, a step whose name starts with P goes there too. */
#include <mpi.h>
#include <mpt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 4096, ROOM = 32, MOST_REQUESTS = 64, NONE = -1 };

/* A message starts with its sender and the step that sent it. */
static struct slot {
    int data[ROOM], posted_at, receives;
    MPI_Request request;
    MPI_Message message;
} slots[SLOTS];

static struct step {
    char name[32];
    int number, comm, slot, peer, tag, size, other_slot, other_peer, other_tag;
    int count, list[MOST_REQUESTS];
} step;

static MPI_Comm comms[SLOTS];
static int me, last_was_cancelled;
static FILE *truth;

static int is(const char *name)
{
    return !strcmp(step.name, name);
}

static int rank_from(int peer)
{
    return peer == -1 ? MPI_ANY_SOURCE : peer == -2 ? MPI_PROC_NULL : peer;
}

static int tag_from(int tag)
{
    return tag < 0 ? MPI_ANY_TAG : tag;
}

static struct slot *post(int index)
{
    struct slot *slot = &slots[index];
    slot->data[0] = slot->receives ? NONE : me;
    slot->data[1] = slot->posted_at = step.number;
    return slot;
}

static void finished(const struct slot *slot)
{
    if (slot->receives && slot->data[0] != NONE)
        fprintf(truth, "%d %d %d %d\n", slot->data[0], slot->data[1], slot->posted_at, step.number);
}

static void await(MPI_Request request)
{
    for (int done = 0; PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), !done;)
        sched_yield();
}

static void complete(void)
{
    MPI_Request requests[MOST_REQUESTS];
    MPI_Status status;
    int done, indices[MOST_REQUESTS];
    for (int i = 0; i < step.count; i++)
        await(requests[i] = slots[step.list[i]].request);
    if (is("Wait")) {
        MPI_Wait(requests, &status);
        PMPI_Test_cancelled(&status, &last_was_cancelled);
    } else if (is("Test")) {
        MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    } else if (is("Waitany")) {
        MPI_Waitany(step.count, requests, indices, MPI_STATUS_IGNORE);
    } else if (is("Testsome")) {
        MPI_Testsome(step.count, requests, &done, indices, MPI_STATUSES_IGNORE);
    } else {
        MPI_Waitall(step.count, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < step.count; i++)
        finished(&slots[step.list[i]]);
}

static void start(void)
{
    MPI_Request requests[MOST_REQUESTS];
    for (int i = 0; i < step.count; i++)
        requests[i] = post(step.list[i])->request;
    MPI_Startall(step.count, requests);
    for (int i = 0; i < step.count; i++)
        slots[step.list[i]].request = requests[i];
}

static int transfer(MPI_Comm comm, int peer, int tag)
{
    slots[step.slot].receives = !strncmp(step.name, "Recv", 4) || is("Irecv") || is("Mprobe");
    struct slot *slot = post(step.slot);
    if (is("Bsend")) {
        MPI_Bsend(slot->data, step.size, MPI_INT, peer, tag, comm);
    } else if (is("Isend")) {
        MPI_Isend(slot->data, step.size, MPI_INT, peer, tag, comm, &slot->request);
    } else if (is("Send_init")) {
        MPI_Send_init(slot->data, step.size, MPI_INT, peer, tag, comm, &slot->request);
    } else if (is("Recv_init")) {
        MPI_Recv_init(slot->data, ROOM, MPI_INT, peer, tag, comm, &slot->request);
    } else if (is("Irecv")) {
        MPI_Irecv(slot->data, ROOM, MPI_INT, peer, tag, comm, &slot->request);
    } else if (is("Mprobe")) {
        MPI_Mprobe(peer, tag, comm, &slot->message, MPI_STATUS_IGNORE);
    } else if (is("Recv") || is("Recv_if_cancelled")) {
        peer = is("Recv") || last_was_cancelled ? peer : MPI_PROC_NULL;
        MPI_Recv(slot->data, ROOM, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
        finished(slot);
    } else if (is("Sendrecv")) {
        slots[step.other_slot].receives = 1;
        struct slot *in = post(step.other_slot);
        MPI_Sendrecv(slot->data, step.size, MPI_INT, peer, tag, in->data, ROOM, MPI_INT,
                     rank_from(step.other_peer), tag_from(step.other_tag), comm, MPI_STATUS_IGNORE);
        finished(in);
#ifdef HIDES
    } else if (is("PBsend")) {
        PMPI_Bsend(slot->data, step.size, MPI_INT, peer, tag, comm);
    } else if (is("PRecv")) {
        PMPI_Recv(slot->data, ROOM, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
#endif
    } else if (is("Ibarrier")) {
        MPI_Ibarrier(comm, &slot->request);
    } else {
        return 0;
    }
    return 1;
}

/* The size is too small for the message, or negative. Such a step leaves no truth. */
static void fail(MPI_Comm comm, int peer, int tag)
{
    struct slot *slot = &slots[step.slot];
    int result;
    if (is("Recv_failing"))
        result = MPI_Recv(slot->data, step.size, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
    else if (is("Irecv_failing"))
        result = MPI_Irecv(slot->data, step.size, MPI_INT, peer, tag, comm, &slot->request);
    else if (is("Bsend_failing"))
        result = MPI_Bsend(slot->data, step.size, MPI_INT, peer, tag, comm);
    else
        result = MPI_Bcast(slot->data, step.size, MPI_INT, 0, comm);
    if (result == MPI_SUCCESS && step.size < 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
}

static void take_step(void)
{
    struct slot *slot = &slots[step.slot];
    MPI_Comm comm = comms[step.comm], *made = &comms[step.other_slot];
    int value = 0, sum;
    if (is("on")) {
        MT_trace_start();
    } else if (is("off")) {
        MT_trace_stop();
    } else if (strstr(step.name, "_failing")) {
        fail(comm, rank_from(step.peer), tag_from(step.tag));
    } else if (is("Startall")) {
        start();
    } else if (step.count) {
        complete();
    } else if (is("Mrecv")) {
        MPI_Mrecv(slot->data, ROOM, MPI_INT, &slot->message, MPI_STATUS_IGNORE);
        finished(slot);
    } else if (is("Cancel")) {
        MPI_Cancel(&slot->request);
    } else if (is("Request_free")) {
        MPI_Request_free(&slot->request);
    } else if (is("Allreduce")) {
        MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    } else if (is("Comm_dup")) {
        MPI_Comm_dup(comm, made);
    } else if (is("Comm_split")) {
        MPI_Comm_split(comm, step.peer, step.tag, made);
    } else if (is("Intercomm_create")) {
        MPI_Intercomm_create(comm, 0, MPI_COMM_WORLD, step.peer, step.tag, made);
        PMPI_Comm_set_errhandler(*made, MPI_ERRORS_RETURN);
    } else if (is("Comm_free")) {
        MPI_Comm_free(&comms[step.comm]);
    } else if (!transfer(comm, rank_from(step.peer), tag_from(step.tag))) {
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
}

static FILE *open_own(const char *name, const char *mode)
{
    char path[64];
    snprintf(path, sizeof path, "%s.%d", name, me);
    return fopen(path, mode);
}

int main(int argc, char **argv)
{
    static char buffer[1 << 20];
    MPI_Init(&argc, &argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &me);
    PMPI_Buffer_attach(buffer, sizeof buffer);
    comms[0] = MPI_COMM_WORLD;
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    FILE *plan = open_own("plan", "r");
    truth = open_own("truth", "w");
    while (fscanf(plan, "%31s %d %d %d %d %d %d %d %d %d", step.name, &step.comm, &step.slot,
                  &step.peer, &step.tag, &step.size, &step.other_slot, &step.other_peer,
                  &step.other_tag, &step.count) == 10) {
        for (int i = 0; i < step.count; i++)
            if (fscanf(plan, "%d", &step.list[i]) != 1)
                return 2;
        take_step();
        step.number++;
    }
    fclose(truth);
    MPI_Finalize();
}
