#include "mpi/meetings.h"

#include "mpi/collectives.h"

void met(struct mpi_call *call)
{
    struct comm *comm = call->comm;
    if (comm == &unknown_comm || (!succeeded(call) && is_refusal(call->result)))
        return;
    comm->meetings++;
    if (is_traced(call))
        call_add(&call->recorded, SLOT_MEETING, comm->meetings,
                 (struct envelope){comm->definition.id, PEER_NONE, 0}, 0);
}

void met_on(struct mpi_call *call, MPI_Comm comm)
{
    use_comm(call, comm_of(comm));
    met(call);
}

void met_to_make(struct mpi_call *call, MPI_Comm made)
{
    if (succeeded(call) && made != MPI_COMM_NULL)
        met_on(call, made);
}

void met_on_file(struct mpi_call *call, MPI_File file)
{
    use_window_or_file(call, COMM_FILE, (uintptr_t)file);
    met(call);
}
