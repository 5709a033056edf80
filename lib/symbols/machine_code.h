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
/* Where the call goes, or 0 if it goes through a pointer. */
uint64_t direct_callee(const struct elf_file *file, uint64_t return_address);
