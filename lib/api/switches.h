/* Defines the functions that switch the gate. Each start function has a file of its own, because a
 * static link shows which of them the program uses by which files it pulls in. */
#pragma once

#include "api/spellings.h"
#include "record/gate.h"
#include "record/uses.h"

#include <mpt.h>

#define SWITCH(lower, UPPER, bit, on)                                                              \
    static void lower##_entry(void)                                                                \
    {                                                                                              \
        gate_set(bit, on);                                                                         \
        CLEAR_FIRST_ARGUMENT();                                                                    \
    }                                                                                              \
    FORTRAN_NAMES(lower, UPPER, lower##_entry)
