/* The CALL statements of a Fortran source file, in free or fixed form. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct call_statement {
    uint32_t last_line; /* the one that gfortran gives a continued statement */
    bool is_traced;     /* it names a subroutine of MPI's or of the tracer's */
};

struct fortran_source {
    bool is_known; /* it could be read, and is not newer than the program */
    ARRAY(struct call_statement) calls;
};

/* The caller frees the array. */
struct fortran_source read_fortran_source(const char *path, time_t built);
