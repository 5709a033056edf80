/* Switches by common names, such as trace_start, which yield to the program's own functions. */
#pragma once

#include "api/switches.h"
#include "record/own_functions.h"

/* A name that a library of the program may define too, with any signature. A preloaded tracer comes
 * first in the search, so it hands the call on: up to 12 integers or pointers and 8 reals, and a
 * result of either kind. The definition is weak, so that a static link prefers the program's. */
struct any_result {
    long integer;
    double real;
};

#define ANY_PARAMETERS                                                                             \
    long i0, long i1, long i2, long i3, long i4, long i5, long i6, long i7, long i8, long i9,      \
        long i10, long i11, double r0, double r1, double r2, double r3, double r4, double r5,      \
        double r6, double r7
#define ANY_ARGUMENTS                                                                              \
    i0, i1, i2, i3, i4, i5, i6, i7, i8, i9, i10, i11, r0, r1, r2, r3, r4, r5, r6, r7

#define YIELDING_SPELLING(name, bit, on)                                                           \
    EXPORT __attribute__((weak)) struct any_result name(ANY_PARAMETERS)                            \
    {                                                                                              \
        struct any_result (*own)(long, ...) =                                                      \
            programs_own_function(#name, __builtin_return_address(0));                             \
        if (own)                                                                                   \
            return own(ANY_ARGUMENTS);                                                             \
        gate_set(bit, on);                                                                         \
        CLEAR_FIRST_ARGUMENT();                                                                    \
        return (struct any_result){0};                                                             \
    }

#define YIELDING_SWITCH(lower, UPPER, bit, on)                                                     \
    YIELDING_SPELLING(lower, bit, on)                                                              \
    YIELDING_SPELLING(lower##_, bit, on)                                                           \
    YIELDING_SPELLING(lower##__, bit, on)                                                          \
    YIELDING_SPELLING(lower##___, bit, on)                                                         \
    YIELDING_SPELLING(UPPER, bit, on)                                                              \
    YIELDING_SPELLING(UPPER##_, bit, on)
