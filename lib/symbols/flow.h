/* The ways that a function's code can take, and searches along them. */
#pragma once

#include "base/map.h"
#include "symbols/machine_code.h"
#include "symbols/units.h"

/* Instructions are named by their index. */
struct flow {
    struct instructions instructions; /* by address */
    struct intervals jumps;           /* from a target's index, to values that are the jumps' */
    ARRAY(size_t) table_jumps;        /* these may lead to whatever nothing else leads to */
    size_t entry;
};

/* The function keeps the result. `code` is the file that holds the instructions. */
const struct flow *flow_of(const struct elf_file *code, struct dwarf_unit *unit,
                           struct code_scope *function);
/* Accepts NULL. */
void flow_free(struct flow *flow);
/* The instruction that holds the address, or else the next one. The count if there is none. */
size_t flow_index(const struct flow *flow, uint64_t address);
/* Whether every way to one instruction has passed the other. */
bool dominates(const struct flow *flow, size_t earlier, size_t later);

/* A breadth-first search, in which each instruction comes once. Start with {flow}. */
struct flow_search {
    const struct flow *flow;
    struct map found;
    size_t taken;
};

void search_add(struct flow_search *search, size_t index);
/* These two return how many there are, whether they were found before or not. */
size_t search_add_predecessors(struct flow_search *search, size_t index);
size_t search_add_successors(struct flow_search *search, size_t index);
bool search_next(struct flow_search *search, size_t *index);
void search_free(struct flow_search *search);
