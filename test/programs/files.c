/* MPI-IO in all its forms, on a file with the name that is given. With a number instead, opens that
 * many files. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK = 1000, OVERLAPPING = 8, PAUSE_US = 50000 };

static MPI_File open_file(MPI_Comm comm, const char *name)
{
    MPI_File file;
    MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    return file;
}

static void transfer(const char *name, int rank)
{
    static char out[BLOCK], in[BLOCK];
    MPI_Request requests[OVERLAPPING];
    MPI_Offset own = (MPI_Offset)rank * BLOCK;
    MPI_File file = open_file(MPI_COMM_WORLD, name);
    MPI_File_write_at_all_begin(file, own, out, BLOCK, MPI_CHAR);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, own, out, 100, MPI_CHAR, MPI_STATUS_IGNORE);
    double begin = MPI_Wtime();
    for (int i = 0; i < OVERLAPPING; i++)
        MPI_File_iwrite_at(file, own + i, out, 1, MPI_CHAR, &requests[i]);
    usleep(PAUSE_US);
    MPI_Waitall(OVERLAPPING, requests, MPI_STATUSES_IGNORE);
    printf("%f\n", MPI_Wtime() - begin);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at_all_begin(file, own, in, 300, MPI_CHAR);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, own, in, 20, MPI_CHAR, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    /* The file ends after 5 of these. */
    MPI_File_read_at(file, 2 * BLOCK - 5, in, BLOCK, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void open_many(int count)
{
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "part%d", i);
        MPI_File file = open_file(MPI_COMM_SELF, name);
        MPI_File_write(file, name, 1, MPI_CHAR, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int count = (int)strtol(argv[1], NULL, 10);
    if (count)
        open_many(count);
    else
        transfer(argv[1], rank);
    return MPI_Finalize();
}
