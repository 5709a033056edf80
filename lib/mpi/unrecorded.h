/* The program's own sends and receives through PMPI. They are not recorded, but each takes a place
 * on its channel, so they are counted as calls outside the trace are.
 *
 * Each such function has a stand-in that runs its hooks and records nothing. When the library is
 * loaded, the program's references to the function are led there, and so are its lookups by dlsym.
 */
#pragma once

#include "mpi/mpi_call.h"
#include "record/elf_image.h"

struct stand_in {
    const char *name; /* "PMPI_Send"; NULL in the last row */
    void *function;
    void *entry; /* MPI's, which it forwards to */
};

extern INTERNAL struct stand_in stand_ins[];

void redirect_to_stand_ins(const struct images *images);
bool is_stand_in(const void *function);
/* Whether a stand-in has passed a call on without counting it. */
bool stand_ins_missed_calls(void);

/* As mpi_call_enter. */
bool mpi_call_enter_unrecorded(struct mpi_call *call, struct call_room *room, unsigned function,
                               enum binding binding, struct caller caller);
