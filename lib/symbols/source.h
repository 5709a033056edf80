/* The calls that a source file makes, as far as they can be told without compiling it. */
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

/* What came before a call. */
struct source_context {
    uint32_t function; /* a number that the calls of one function share */
    uint32_t way;      /* and those with no `else`, `case`, `return` or the like between them */
    uint64_t sum;      /* of the hashes of all text so far */
};

struct source_call {
    char *name;    /* in lower case for Fortran; "" if it is not known */
    uint64_t text; /* a hash of the name and the arguments, blanks aside */
    uint64_t rest; /* a hash of the text from the call to where a block next ends */
    uint32_t line;
    uint32_t last_line; /* the one that gfortran gives a continued statement */
    struct source_context context;
    bool is_traced; /* it names a function of MPI's or of the tracer's, or may */
};

struct source {
    bool is_known; /* it could be read, and is not newer than the program */
    ARRAY(struct source_call) calls;
    struct source_context context; /* while it is read */
    size_t ended_calls;            /* likewise: those that have their `rest` */
    ARRAY(uint32_t) conditionals;  /* the lines of #if, #else and their kin */
};

struct source source_read(const char *path, bool is_fortran, time_t built);
void source_free(struct source *source);

/* For the readers of the two languages. */
struct source_call *source_add_call(struct source *source, const char *name, size_t name_size,
                                    uint32_t line);
void source_end_block(struct source *source);
void source_add_directive(struct source *source, const char *text, uint32_t line);
void read_c_calls(FILE *file, struct source *source);
/* Its CALL statements, in free or fixed form as the path's suffix says. */
void read_fortran_calls(FILE *file, const char *path, struct source *source);
