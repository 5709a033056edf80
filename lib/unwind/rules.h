/* Reads from .eh_frame how to find a frame's caller. It does not allocate, and is thread-safe. */
#pragma once

#include "unwind/machine.h"

#include <stdbool.h>

/* What a rule counts from, if not from a register. The CFA is the caller's stack pointer. */
enum { BASE_CFA = REGISTERS, BASE_UNDEFINED, BASE_UNKNOWN };

/* The value is base + offset, or the word at that address. */
struct value_rule {
    uint8_t base;
    bool is_address;
    int32_t offset;
};

struct frame_rules {
    struct value_rule cfa, registers[REGISTERS];
    uint8_t return_register;
    bool is_signal_frame; /* its caller was interrupted, and made no call */
};

enum rules_state { RULES_FOUND, RULES_MISSING, NOT_CODE };

/* For an address inside an instruction. NOT_CODE means that no loaded object has code there. */
enum rules_state rules_at(uintptr_t address, struct frame_rules *rules);
