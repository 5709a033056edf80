#include "mpi/loans.h"

#include "mpi/comms.h"
#include "mpi/datatypes.h"
#include "mpi/order.h"
#include "record/gate.h"

enum { MOST_TYPES = 2, UNKNOWN_SIZE = -1 };

/* A freed type's Fortran handle can no longer be converted, so it is a key of its own. */
struct type_key {
    uint64_t in_fortran, handle;
};

struct loan {
    struct loan *older, *newer;
    MPI_Datatype types[MOST_TYPES];
    int type_count;
    bool all_types;
    MPI_Comm comm;
    MPI_Group group;

    struct map freed_types; /* from a type_key to an int64_t size */
    bool comm_freed, group_freed;
    struct shape shape;
    struct members members;
};

/* Held while MPI is asked, so that a handle cannot be freed meanwhile. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loan open_loans = {.older = &open_loans, .newer = &open_loans}, *spares;

/* Takes the lock. */
static struct loan *open_loan(struct loan *loan)
{
    pthread_mutex_lock(&lock);
    if (loan)
        return loan;
    loan = spares ? spares : allocate(1, sizeof *loan);
    spares = loan->newer;
    *loan = (struct loan){.older = open_loans.older,
                          .newer = &open_loans,
                          .comm = MPI_COMM_NULL,
                          .group = MPI_GROUP_NULL,
                          .freed_types = MAP_OF(struct type_key, int64_t)};
    return loan->older->newer = open_loans.older = loan;
}

struct loan *lend_type(struct loan *loan, MPI_Datatype type)
{
    loan = open_loan(loan);
    if (loan->type_count < MOST_TYPES)
        loan->types[loan->type_count++] = type;
    else
        loan->all_types = true;
    pthread_mutex_unlock(&lock);
    return loan;
}

struct loan *lend_all_types(struct loan *loan)
{
    loan = open_loan(loan);
    loan->all_types = true;
    pthread_mutex_unlock(&lock);
    return loan;
}

struct loan *lend_comm(struct loan *loan, MPI_Comm comm)
{
    loan = open_loan(loan);
    loan->comm = comm;
    pthread_mutex_unlock(&lock);
    return loan;
}

struct loan *lend_group(struct loan *loan, MPI_Group group)
{
    loan = open_loan(loan);
    loan->group = group;
    pthread_mutex_unlock(&lock);
    return loan;
}

void loan_end(struct loan *loan)
{
    pthread_mutex_lock(&lock);
    loan->older->newer = loan->newer;
    loan->newer->older = loan->older;
    map_free(&loan->freed_types);
    shape_free(&loan->shape);
    members_free(&loan->members);
    loan->newer = spares;
    spares = loan;
    pthread_mutex_unlock(&lock);
}

/* `fortran_type` is NULL if the call gave `type` itself. */
static uint64_t size_under_loan(struct loan *loan, MPI_Datatype type, const MPI_Fint *fortran_type)
{
    struct type_key key = {fortran_type != NULL,
                           fortran_type ? (uint64_t)*fortran_type : (uintptr_t)type};
    pthread_mutex_lock(&lock);
    const int64_t *kept = map_find(&loan->freed_types, &key);
    int64_t size_bytes =
        kept ? *kept
             : (int64_t)asked_type_size(fortran_type ? FROM_FORTRAN(Type, fortran_type) : type);
    pthread_mutex_unlock(&lock);
    if (size_bytes != UNKNOWN_SIZE)
        return size_bytes;
    recorder_note(NOTE(NOTE_FREED_TYPE_UNKNOWN));
    return 0;
}

uint64_t lent_type_size(struct loan *loan, MPI_Datatype type)
{
    return loan ? size_under_loan(loan, type, NULL) : asked_type_size(type);
}

uint64_t lent_type_size_at(struct loan *loan, enum binding binding, const void *types, int index)
{
    if (loan && binding != BINDING_C)
        return size_under_loan(loan, MPI_DATATYPE_NULL, (const MPI_Fint *)types + index);
    MPI_Datatype type = type_at(binding, types, index);
    const struct cached_type *cached = cached_type_for(type);
    return cached->type == type ? cached->size_bytes : lent_type_size(loan, type);
}

struct shape lent_shape(struct loan *loan, MPI_Comm comm, bool with_neighbours)
{
    if (!loan)
        return asked_shape(comm, with_neighbours);
    pthread_mutex_lock(&lock);
    struct shape shape = loan->comm_freed ? shape_copy(&loan->shape, with_neighbours)
                                          : asked_shape(comm, with_neighbours);
    pthread_mutex_unlock(&lock);
    return shape;
}

struct members lent_members(struct loan *loan, MPI_Group group)
{
    struct members members;
    if (!loan) {
        members_of_group(group, &members);
        return members;
    }
    pthread_mutex_lock(&lock);
    if (loan->group_freed)
        members = members_copy(&loan->members);
    else
        members_of_group(group, &members);
    pthread_mutex_unlock(&lock);
    return members;
}

static bool names_type(const struct loan *loan, MPI_Datatype type)
{
    for (int i = 0; i < loan->type_count; i++)
        if (loan->types[i] == type)
            return true;
    return false;
}

/* The first size stays, since the handle may be used again and freed again. */
static void keep_size(struct loan *loan, struct type_key key, int64_t size_bytes)
{
    bool added;
    int64_t *kept = map_at(&loan->freed_types, &key, &added);
    if (added)
        *kept = size_bytes;
}

/* A handle that one call is using and another is freeing is taken to be valid. */
void recall_type(MPI_Datatype type, int64_t size_bytes)
{
    if (!order.threaded || type == MPI_DATATYPE_NULL)
        return;
    pthread_mutex_lock(&lock);
    for (struct loan *loan = open_loans.newer; loan != &open_loans; loan = loan->newer) {
        struct type_key key = {false, (uintptr_t)type};
        bool named = names_type(loan, type);
        if ((!named && !loan->all_types) || map_find(&loan->freed_types, &key))
            continue;
        if (named && size_bytes < 0)
            size_bytes = (int64_t)asked_type_size(type);
        keep_size(loan, key, size_bytes < 0 ? UNKNOWN_SIZE : size_bytes);
        if (loan->all_types && size_bytes >= 0 && fortran_is_in_use())
            keep_size(loan, (struct type_key){true, (uint64_t)HANDLE_TO_INT(Type)(type)},
                      size_bytes);
    }
    pthread_mutex_unlock(&lock);
}

void recall_comm(MPI_Comm comm)
{
    if (!order.threaded || comm == MPI_COMM_NULL)
        return;
    pthread_mutex_lock(&lock);
    for (struct loan *loan = open_loans.newer; loan != &open_loans; loan = loan->newer)
        if (loan->comm == comm && !loan->comm_freed) {
            loan->shape = asked_shape(comm, true);
            loan->comm_freed = true;
        }
    pthread_mutex_unlock(&lock);
}

void recall_group(const void *variable, enum binding binding)
{
    if (!order.threaded || !variable || (gate_read() & GATE_OFF))
        return;
    MPI_Group group =
        binding == BINDING_C ? *(const MPI_Group *)variable : FROM_FORTRAN(Group, variable);
    pthread_mutex_lock(&lock);
    for (struct loan *loan = open_loans.newer; loan != &open_loans; loan = loan->newer)
        if (loan->group == group && group != MPI_GROUP_NULL && !loan->group_freed) {
            members_of_group(group, &loan->members);
            loan->group_freed = true;
        }
    pthread_mutex_unlock(&lock);
}
