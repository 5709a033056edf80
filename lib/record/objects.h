/* The executable and the shared libraries that calls come from. Thread-safe. */
#pragma once

#include "journal/format/definitions.h"
#include "record/elf_image.h"

struct code_object {
    uint32_t id;
    uintptr_t code_begin, code_bytes;
    bool permanent; /* loaded with the program, so no dlclose can put other code at its addresses */
    bool is_libc, is_loader;    /* the loader and libpthread count as the C library too */
    bool is_mpi, is_mpi_core;   /* a shared object; the core has the PMPI functions */
    bool has_tracer, is_tracer; /* the program may have it from the static library */
    uint64_t checked_at_unloads;
    struct object_definition definition;
    char *loader_name;
    bool *called_by_mpi; /* by function id; NULL unless the object is a part of MPI */
    /* By function id; NULL unless it has wrappers of MPI functions, as another tool has. */
    struct code_span *wrappers;
};

/* The object that holds the address now, defined in the journal; it lives as long as the process.
 * NULL for code that no file holds. */
const struct code_object *object_at(uintptr_t address);
/* The same without allocating: NULL unless object_at has found it before. */
const struct code_object *object_known_at(uintptr_t address);

static inline uint64_t site_in(const struct code_object *object, uintptr_t address)
{
    return ((uint64_t)object->id << 32) + (address - object->code_begin);
}

/* How many frames may lie between such a wrapper and the tracer. */
enum { MAX_WRAPPER_FRAMES = 12 };

/* The wrapper of an MPI function in the object that holds the address; zeros if it has none. */
struct code_span wrapper_beside(unsigned function, uintptr_t address);
/* NULL if there is none with that id. */
const struct code_object *object_numbered(uint32_t id);

/* For a call that is made during another: whether it comes from MPI's own code, as ROMIO's do, and
 * not from a callback of the program. */
bool mpi_itself_calls(unsigned function, uintptr_t return_address);
