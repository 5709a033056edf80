/* What unwinding must know of the processor. Registers have their DWARF numbers. */
#pragma once

#include <stdint.h>

/* The registers from which a walk starts, as they are at one instruction. */
struct walk_start {
    uintptr_t pc, sp, fp;
};

/* TAKE_START reads the frame pointer's address, which makes its function save its caller's frame
 * pointer on the stack, where it can be compared. */
#if defined(__x86_64__)
enum { FRAME_POINTER = 6, STACK_POINTER = 7, PROGRAM_COUNTER = 16 };
#define READ_PC_AND_SP "lea 0(%%rip), %0\n\tmov %%rsp, %1"
#elif defined(__aarch64__)
enum { FRAME_POINTER = 29, LINK_REGISTER = 30, STACK_POINTER = 31, PROGRAM_COUNTER = 32 };
#define READ_PC_AND_SP "adr %0, .\n\tmov %1, sp"
#else
/* With no program counter, each walk is cut at once. */
enum { FRAME_POINTER, STACK_POINTER, PROGRAM_COUNTER };
#define READ_PC_AND_SP ""
#endif

enum { REGISTERS = PROGRAM_COUNTER + 1 };

/* The start holds until the function that took it returns. */
#define TAKE_START(start)                                                                          \
    do {                                                                                           \
        (start) = (struct walk_start){.fp = (uintptr_t)__builtin_frame_address(0)};                \
        __asm__ volatile(READ_PC_AND_SP                                                            \
                         : "+r"((start).pc), "+r"((start).sp)                                      \
                         : "r"((start).fp)                                                         \
                         : "memory");                                                              \
    } while (0)

/* After the call that uses the start, which must not become a tail call. */
#define KEEP_START() __asm__ volatile("" ::: "memory")

/* On aarch64 a saved return address may be signed. */
static inline uintptr_t without_signature(uintptr_t return_address)
{
#ifdef __aarch64__
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older processors skip */
    return link;
#else
    return return_address;
#endif
}
