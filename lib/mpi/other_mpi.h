/* A library built for one MPI cannot serve a program of another: their handles differ. */
#pragma once

#include <stdint.h>

/* Ends the process with a message if the code at that address uses another MPI. A program that
 * shows this already when it is loaded never gets here: it is started again without the library. */
void refuse_other_mpi(uintptr_t return_address);
