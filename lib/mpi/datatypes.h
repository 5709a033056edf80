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

void datatypes_start(void);
uint64_t asked_type_size(MPI_Datatype type);

static inline struct cached_type *cached_type_for(MPI_Datatype type)
{
    return &type_cache[(uintptr_t)type * HASH_MULTIPLIER >> (64 - TYPE_CACHE_BITS)];
}

/* Only once MPI has accepted the type: asking about a bad one would end the program. */
static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    const struct cached_type *cached = cached_type_for(type);
    if (LIKELY(cached->type == type))
        return (uint64_t)count * cached->size_bytes;
    return count > 0 ? count * asked_type_size(type) : 0;
}
