/* Exports a function under the names that Fortran compilers give it.
 *
 * Old programs write `call MT_trace_start_()`, and -fsecond-underscore adds one more, so a name has
 * up to three underscores. */
#pragma once

#include "record/recorder.h"

#define FORTRAN_NAMES(lower, UPPER, target)                                                        \
    ALIAS(lower, target);                                                                          \
    ALIAS(lower##_, target);                                                                       \
    ALIAS(lower##__, target);                                                                      \
    ALIAS(lower##___, target);                                                                     \
    ALIAS(UPPER, target);                                                                          \
    ALIAS(UPPER##_, target)

/* Old programs write `call MPI_Finalize()` without ierror, which then is whatever the last call
 * left in the first argument's register. Every Fortran entry ends with this, so that it is NULL. */
#if defined __x86_64__
#define CLEAR_FIRST_ARGUMENT() __asm__ volatile("xorl %%edi, %%edi" ::: "rdi", "cc", "memory")
#elif defined __aarch64__
#define CLEAR_FIRST_ARGUMENT() __asm__ volatile("mov x0, xzr" ::: "x0", "memory")
#else
#define CLEAR_FIRST_ARGUMENT() (void)0
#endif

/* For an entry with a frame, whose epilogue may use that register again. */
#if __has_attribute(zero_call_used_regs)
#define CLEARS_ARGUMENTS __attribute__((zero_call_used_regs("all-gpr-arg")))
#else
#define CLEARS_ARGUMENTS
#endif

/* The length of a Fortran string without its padding, or up to a NUL. */
static inline size_t trimmed_length(const char *text, size_t padded_length)
{
    /* Before version 8, gfortran passed the length as an int. */
    size_t length = strnlen(text, (uint32_t)padded_length);
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

/* Copies a text into a Fortran string. */
static inline void fill_fortran_string(char *target, size_t padded_length, const char *text)
{
    size_t length = strnlen(text, (uint32_t)padded_length);
    memcpy(target, text, length);
    memset(target + length, ' ', (uint32_t)padded_length - length);
}
