#include "mpi/datatypes.h"

#include "mpi/loans.h"
#include "mpi/order.h"
#include "record/gate.h"

#include <errno.h>

struct cached_type type_cache[1 << TYPE_CACHE_BITS];
struct fortran_type fortran_types[1 << TYPE_CACHE_BITS];

/* From a type to its size, under the order's lock. */
static struct map committed = MAP_OF(MPI_Datatype, int64_t);

uint64_t asked_type_size(MPI_Datatype type)
{
    MPI_Count size = 0;
    if (type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? size : 0;
}

void datatypes_start(void)
{
    /* The commonest come last, and so win a shared bucket. */
    const MPI_Datatype types[] = {MPI_SHORT,
                                  MPI_UINT8_T,
                                  MPI_INT32_T,
                                  MPI_UINT32_T,
                                  MPI_INT64_T,
                                  MPI_UINT64_T,
                                  MPI_PACKED,
                                  MPI_UNSIGNED_CHAR,
                                  MPI_UNSIGNED,
                                  MPI_UNSIGNED_LONG,
                                  MPI_UNSIGNED_LONG_LONG,
                                  MPI_LONG_LONG,
                                  MPI_LONG,
                                  MPI_C_DOUBLE_COMPLEX,
#ifdef MPI_FORTRAN_LIBRARIES
                                  MPI_CHARACTER,
                                  MPI_LOGICAL,
                                  MPI_COMPLEX,
                                  MPI_DOUBLE_COMPLEX,
                                  MPI_REAL,
                                  MPI_INTEGER,
                                  MPI_DOUBLE_PRECISION,
#endif
                                  MPI_FLOAT,
                                  MPI_CHAR,
                                  MPI_BYTE,
                                  MPI_INT,
                                  MPI_DOUBLE};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *cached_type_for(types[i]) = (struct cached_type){types[i], asked_type_size(types[i])};
        MPI_Fint number = HANDLE_TO_INT(Type)(types[i]);
        fortran_types[(unsigned)number % COUNT_OF(fortran_types)] =
            (struct fortran_type){types[i], number};
    }
}

int64_t known_type_size(MPI_Datatype type)
{
    const struct cached_type *cached = cached_type_for(type);
    if (cached->type == type)
        return cached->size_bytes;
    order_lock();
    const int64_t *found = map_find(&committed, &type);
    int64_t size_bytes = found ? *found : -1;
    order_unlock();
    return size_bytes;
}

void type_committed(int result, const void *variable, enum binding binding)
{
    if (result != MPI_SUCCESS || (gate_read() & GATE_OFF))
        return;
    int saved_errno = errno;
    MPI_Datatype type = type_at(binding, variable, 0);
    int64_t size_bytes = (int64_t)asked_type_size(type);
    order_lock();
    *(int64_t *)map_at(&committed, &type, NULL) = size_bytes;
    order_unlock();
    errno = saved_errno;
}

void type_free_begins(const void *variable, enum binding binding)
{
    if (!variable || (gate_read() & GATE_OFF))
        return;
    int saved_errno = errno;
    MPI_Datatype type = type_at(binding, variable, 0);
    recall_type(type, known_type_size(type));
    order_lock();
    if (map_find(&committed, &type))
        map_remove(&committed, &type);
    order_unlock();
    errno = saved_errno;
}
