/* dynamic spawn | session | both | outlive: processes and communicators from beyond
 * MPI_COMM_WORLD. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void swap(MPI_Comm comm, int peer)
{
    int value = 1, sum;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, 3, MPI_ANY_SOURCE, 3, comm, MPI_STATUS_IGNORE);
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    printf("sum %d\n", sum);
}

static void with_other_rank(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    swap(comm, 1 - rank);
}

static void spawn(char *program)
{
    MPI_Comm inter, merged;
    MPI_Comm_get_parent(&inter);
    int is_child = inter != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &inter, MPI_ERRCODES_IGNORE);
    swap(inter, 0);
    MPI_Intercomm_merge(inter, is_child, &merged);
    with_other_rank(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
    swap(MPI_COMM_WORLD, 0);
}

static int session(int finalize_first)
{
#ifdef MPI_SESSION_NULL
    MPI_Session own;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    with_other_rank(comm);
    if (finalize_first) {
        with_other_rank(MPI_COMM_WORLD);
        MPI_Finalize();
        with_other_rank(comm);
        if (access("mpitrace-latest/traces.otf2", R_OK) != 0)
            return 5;
    }
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&own);
#else
    return fputs("no sessions\n", stdout) < 0 || finalize_first;
#endif
}

int main(int argc, char **argv)
{
    /* MPICH leaves stdout without a buffer, and the ranks' lines would mix. */
    static char line_buffer[BUFSIZ];
    setvbuf(stdout, line_buffer, _IOLBF, sizeof line_buffer);
    if (!strcmp(argv[1], "session"))
        return session(0);
    MPI_Init(&argc, &argv);
    if (!strcmp(argv[1], "outlive"))
        return session(1);
    if (!strcmp(argv[1], "spawn")) {
        spawn(argv[0]);
    } else {
        session(0);
        with_other_rank(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
