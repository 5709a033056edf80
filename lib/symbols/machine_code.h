/* Where calls and branches go, read from the instructions with Capstone. Only x86-64 and AArch64
 * are known; on other machines nothing is found. */
#pragma once

#include "symbols/elf_file.h"

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_CALL,
    INSTRUCTION_BRANCH, /* conditional */
    INSTRUCTION_JUMP,
    INSTRUCTION_RETURN
};

struct instruction {
    uint64_t address;
    uint64_t target; /* 0 if there is none, or if it comes from a register or memory */
    uint64_t slot;   /* the fixed address that it comes from, on x86-64 */
    uint32_t size;
    enum instruction_kind kind;
};

struct instructions {
    ARRAY(struct instruction) list;
};

/* Appends those from `begin` up to `end`, padding aside. One that Capstone does not know is taken
 * to be plain and to reach to `end`. */
void decode_instructions(const struct elf_file *file, uint64_t begin, uint64_t end,
                         struct instructions *instructions);
/* The call that returns there. Its target and slot are both 0 if it goes through a pointer, and it
 * is plain on a machine that is not known. */
struct instruction call_before(const struct elf_file *file, uint64_t return_address);
/* The slot that the code at this address jumps through at once, as the linker's stubs do; or 0. */
uint64_t slot_of_stub(const struct elf_file *file, uint64_t address);
