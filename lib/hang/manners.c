/* What a function's role does not tell: whether it waits. */
#include "hang/job.h"

/* The first row whose prefix fits counts. */
static const struct {
    const char *prefix;
    enum manner manner;
} manners[] = {
    {"MPI_Finalize", FINALIZES},
    {"MPI_Cancel", CANCELS},
    {"MPI_Test", POLLS},
    {"MPI_Iprobe", POLLS},
    {"MPI_Improbe", POLLS},
    {"MPI_Win_test", POLLS},
    {"MPI_Parrived", POLLS},
    {"MPI_Request_get_status", POLLS},
    {"MPI_Comm_idup", POSTS},
    {"MPI_Bsend", POSTS},
    {"MPI_Comm_", CONSTRUCTS},
    {"MPI_Intercomm_", CONSTRUCTS},
    {"MPI_Cart_", CONSTRUCTS},
    {"MPI_Graph_", CONSTRUCTS},
    {"MPI_Dist_graph", CONSTRUCTS},
    {"MPI_File_open", CONSTRUCTS},
    {"MPI_Win_create", CONSTRUCTS},
    {"MPI_Win_allocate", CONSTRUCTS},
    {"MPI_I", POSTS},
    {"MPI_Ssend", BLOCKS_UNTIL_RECEIVED},
};

enum manner manner_of(const struct function_definition *function)
{
    for (size_t i = 0; i < COUNT_OF(manners); i++)
        if (!strncmp(function->name, manners[i].prefix, strlen(manners[i].prefix)))
            return manners[i].manner == CONSTRUCTS && function->role == ROLE_LOCAL
                       ? BLOCKS
                       : manners[i].manner;
    return BLOCKS;
}
