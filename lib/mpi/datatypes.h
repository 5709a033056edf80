/* The sizes of datatypes. */
#pragma once

#include "base/hash.h"
#include "mpi/binding.h"

enum { TYPE_CACHE_BITS = 8 };

/* Only predefined types, which cannot be freed, so the cache is never stale and needs no lock. */
extern INTERNAL struct cached_type {
    MPI_Datatype type;
    uint32_t size_bytes;
} type_cache[1 << TYPE_CACHE_BITS];

/* The same types by their Fortran handles, which Open MPI is slow to convert. */
extern INTERNAL struct fortran_type {
    MPI_Datatype type;
    MPI_Fint number;
} fortran_types[1 << TYPE_CACHE_BITS];

static inline MPI_Datatype type_from_fortran(const MPI_Fint *number)
{
    const struct fortran_type *known = &fortran_types[(unsigned)*number % COUNT_OF(fortran_types)];
    return HANDLES_ARE_POINTERS && known->number == *number && known->type
               ? known->type
               : FROM_FORTRAN(Type, number);
}

void datatypes_start(void);
/* Only once MPI has accepted the type: asking about a bad one would end the program. */
uint64_t asked_type_size(MPI_Datatype type);

static inline struct cached_type *cached_type_for(MPI_Datatype type)
{
    return &type_cache[(uintptr_t)type * HASH_MULTIPLIER >> (64 - TYPE_CACHE_BITS)];
}

/* The size of a predefined or committed type, without asking MPI. Negative for any other. */
int64_t known_type_size(MPI_Datatype type);

/* Hooks. Each takes the variable that holds the handle. */
void type_committed(int result, const void *variable, enum binding binding);
void type_free_begins(const void *variable, enum binding binding);
