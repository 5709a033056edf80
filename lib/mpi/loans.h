/* MPI lets one thread free a datatype, communicator or group while another thread's call uses it.
 * The tracer asks about an argument only after MPI has accepted it, and by then it may be gone.
 *
 * So a call that will ask takes out a loan of its handles. Whoever frees one of them first leaves
 * in the loan what the call would have asked. Loans exist only if threads may call MPI at once. */
#pragma once

#include "journal/format/members.h"
#include "mpi/shape.h"

struct loan;

/* Each takes the call's loan so far, or NULL, and returns it. No handle need be valid. */
struct loan *lend_type(struct loan *loan, MPI_Datatype type);
/* For arrays of types, which cannot be read before MPI has accepted them. */
struct loan *lend_all_types(struct loan *loan);
struct loan *lend_comm(struct loan *loan, MPI_Comm comm);
struct loan *lend_group(struct loan *loan, MPI_Group group);
void loan_end(struct loan *loan);

/* For handles that MPI has accepted. With a NULL loan they simply ask MPI. */
uint64_t lent_type_size(struct loan *loan, MPI_Datatype type);
uint64_t lent_type_size_at(struct loan *loan, enum binding binding, const void *types, int index);
/* The caller frees what these two give. */
struct shape lent_shape(struct loan *loan, MPI_Comm comm, bool with_neighbours);
struct members lent_members(struct loan *loan, MPI_Group group);

/* Before MPI frees the handle. `size_bytes` is negative unless MPI is known to accept the type. */
void recall_type(MPI_Datatype type, int64_t size_bytes);
void recall_comm(MPI_Comm comm);
void recall_group(const void *variable, enum binding binding);
