/* What the generated Fortran wrappers use beside the hooks. */
#pragma once

#include "api/spellings.h"
#include "mpi/binding.h"

#ifndef KNOWN_STATUS_LAYOUT
#error "Fortran needs Open MPI or an MPI derived from MPICH; configure with --disable-fortran"
#endif

/* MPICH's mpif.h takes a plain integer where C has an MPI_Count, as in MPI_Psend_init. */
#ifdef OPEN_MPI
typedef MPI_Count mpif_count;
#else
typedef MPI_Fint mpif_count;
#endif

/* Ends the process with a message if MPI has no such entry point. */
void *find_fortran_entry(const char *name, uintptr_t return_address);

/* Looked up when first needed, so that C programs do not load Fortran's libraries. */
static inline void *fortran_entry(void **known, const char *name, struct caller caller)
{
    void *entry = __atomic_load_n(known, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!entry))
        __atomic_store_n(known, entry = find_fortran_entry(name, caller.return_address),
                         __ATOMIC_RELEASE);
    return entry;
}

static inline struct text fortran_text(const char *text, size_t padded_length)
{
    size_t length = trimmed_length(text, padded_length), blanks = 0;
    while (blanks < length && text[blanks] == ' ')
        blanks++;
    return (struct text){text + blanks, length - blanks};
}

/* Stores the result, unless the address cannot be that of an argument. */
void set_unsure_ierror(MPI_Fint *ierror, MPI_Fint result, struct caller caller);
