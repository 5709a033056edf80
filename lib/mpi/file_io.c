#include "mpi/file_io.h"

#include "mpi/collectives.h"
#include "mpi/file_tallies.h"

#include <otf2/otf2.h>

static struct comm *file_of(struct mpi_call *call, MPI_File file)
{
    return use_window_or_file(call, COMM_FILE, (uintptr_t)file);
}

void file_opened(struct mpi_call *call, struct text path, int mode, MPI_File made)
{
    SCOPED char *label = format_text("%.*s", (int)path.size, path.bytes);
    struct comm *comm =
        comm_derive(call->comm, COMM_FILE, ++call->comm->children, label, (uintptr_t)made);
    if (comm == &unknown_comm)
        return;
    comm->definition.access_mode = mode & MPI_MODE_RDONLY   ? OTF2_IO_ACCESS_MODE_READ_ONLY
                                   : mode & MPI_MODE_WRONLY ? OTF2_IO_ACCESS_MODE_WRITE_ONLY
                                                            : OTF2_IO_ACCESS_MODE_READ_WRITE;
    comm->file = file_number(label);
    begin_with_root(call, OP_CREATE, comm, PEER_NONE, false);
    collective_ends(call, NULL);
    tally_file_call(call, comm->file, FILE_OTHER, 0);
}

void file_close_begins(struct mpi_call *call, MPI_File file)
{
    begin_with_root(call, OP_DESTROY, file_of(call, file), PEER_NONE, false);
}

void file_closed(struct mpi_call *call)
{
    collective_ends(call, NULL);
    tally_file_call(call, call->comm->file, FILE_OTHER, 0);
}

void file_adjusted(struct mpi_call *call, MPI_File file)
{
    tally_file_call(call, file_of(call, file)->file, FILE_OTHER, 0);
}

void file_read_begins(struct mpi_call *call)
{
    call->needs_statuses = scope_of(call);
}

/* Returns the operation's slot, whose id is 0 unless it is in the trace. */
static struct slot begin_operation(struct mpi_call *call, unsigned flags, MPI_File file,
                                   uint64_t asked_bytes, uint64_t bytes)
{
    struct envelope envelope = {file_of(call, file)->definition.id, PEER_NONE, (int32_t)flags};
    call_add(&call->recorded, SLOT_VOLUME, 0, (struct envelope){0}, bytes);
    if (!is_traced(call) || !envelope.comm)
        return part_slot(SLOT_IO, is_traced(call) ? SCOPE_PROFILE : scope_of(call), 0, envelope,
                         asked_bytes);
    struct slot operation = part_slot(SLOT_IO, SCOPE_TRACE, order_new_id(), envelope, asked_bytes);
    call_add_slot(&call->recorded, operation);
    return operation;
}

void transferred(struct mpi_call *call, unsigned flags, MPI_File file, MPI_Count count,
                 MPI_Datatype type, const void *variable)
{
    if (!scope_of(call))
        return;
    uint64_t asked_bytes = bytes_of(call, count, type), bytes = asked_bytes;
    if (call->needs_statuses && asked_bytes)
        bytes = outcome_at(call->statuses, 0).bytes;
    struct slot operation =
        begin_operation(call, flags | (variable ? IO_NON_BLOCKING : 0), file, asked_bytes, bytes);
    if (!variable) {
        if (part_id(&operation))
            call_add(&call->recorded, SLOT_IO_DONE, part_id(&operation), part_envelope(&operation),
                     bytes);
        tally_file_call(call, call->comm->file, transfer_operation(flags), bytes);
        return;
    }
    order_lock();
    struct request *request =
        request_new(REQUEST_FILE, slot_scope(&operation), call->comm, part_envelope(&operation));
    request->id = part_id(&operation);
    request->bytes = bytes;
    request->file = call->comm->file;
    file_transfer_begins(call, request->file);
    open_request(call, request, variable);
    order_unlock();
}

void split_transfer_begun(struct mpi_call *call, unsigned flags, MPI_File file, MPI_Count count,
                          MPI_Datatype type)
{
    if (!scope_of(call))
        return;
    uint64_t bytes = bytes_of(call, count, type);
    struct slot operation =
        begin_operation(call, flags | IO_COLLECTIVE | IO_NON_BLOCKING, file, bytes, bytes);
    if (call->comm == &unknown_comm)
        return;
    call->comm->split_transfer = operation;
    file_transfer_begins(call, call->comm->file);
}

void split_transfer_ended(struct mpi_call *call, MPI_File file)
{
    struct slot *operation = &file_of(call, file)->split_transfer;
    if (!slot_scope(operation))
        return;
    struct envelope envelope = part_envelope(operation);
    uint64_t bytes = part_bytes(operation);
    if (call->needs_statuses && bytes && !(envelope.tag & IO_WRITE))
        bytes = outcome_at(call->statuses, 0).bytes;
    if (is_traced(call) && part_id(operation))
        call_add(&call->recorded, SLOT_IO_DONE, part_id(operation), envelope, bytes);
    file_transfer_ends(call, slot_scope(operation), call->comm->file,
                       transfer_operation(envelope.tag), bytes);
    *operation = (struct slot){0};
}
