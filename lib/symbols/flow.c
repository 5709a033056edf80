#include "symbols/flow.h"

static size_t instruction_count(const struct flow *flow)
{
    return flow->instructions.list.count;
}

size_t flow_index(const struct flow *flow, uint64_t address)
{
    size_t index = 0;
    for (size_t limit = instruction_count(flow); index < limit;) {
        size_t middle = index + (limit - index) / 2;
        const struct instruction *instruction = &flow->instructions.list.items[middle];
        if (instruction->address + instruction->size <= address)
            index = middle + 1;
        else
            limit = middle;
    }
    return index;
}

/* Each row of the line table starts an instruction, so an unknown one spoils only its own row. */
static void decode_function(const struct elf_file *code, struct dwarf_unit *unit,
                            const struct code_scope *function, struct flow *flow)
{
    struct intervals rows = scope_rows(unit, function);
    ARRAY_EACH (row, &rows.list)
        decode_instructions(code, row->begin, row->end, &flow->instructions);
    ARRAY_FREE(&rows.list);
}

const struct flow *flow_of(const struct elf_file *code, struct dwarf_unit *unit,
                           struct code_scope *function)
{
    if (function->flow)
        return function->flow;
    struct flow *flow = function->flow = allocate(1, sizeof *flow);
    decode_function(code, unit, function, flow);
    for (size_t i = 0; i < instruction_count(flow); i++) {
        struct instruction *instruction = &flow->instructions.list.items[i];
        if (instruction->kind != INSTRUCTION_JUMP && instruction->kind != INSTRUCTION_BRANCH)
            continue;
        size_t target = flow_index(flow, instruction->target);
        if (!instruction->target)
            *ARRAY_PUSH(&flow->table_jumps) = i;
        else if (function_at(unit, instruction->target) == function)
            intervals_add(&flow->jumps, target, target + 1, i);
        else
            instruction->kind =
                instruction->kind == INSTRUCTION_JUMP ? INSTRUCTION_RETURN : INSTRUCTION_PLAIN;
    }
    intervals_index(&flow->jumps);
    flow->entry = flow_index(flow, function->entry);
    return flow;
}

void flow_free(struct flow *flow)
{
    if (!flow)
        return;
    ARRAY_FREE(&flow->instructions.list);
    ARRAY_FREE(&flow->jumps.list);
    ARRAY_FREE(&flow->table_jumps);
    free(flow);
}

static bool falls_into(const struct flow *flow, size_t index)
{
    if (!index || index >= instruction_count(flow) || index == flow->entry)
        return false;
    enum instruction_kind before = flow->instructions.list.items[index - 1].kind;
    return before != INSTRUCTION_JUMP && before != INSTRUCTION_RETURN;
}

void search_add(struct flow_search *search, size_t index)
{
    if (!search->found.key_size)
        search->found = (struct map)MAP_OF(size_t, bool);
    if (index < instruction_count(search->flow))
        map_at(&search->found, &index, NULL);
}

size_t search_add_predecessors(struct flow_search *search, size_t index)
{
    const struct flow *flow = search->flow;
    size_t first = intervals_count_before(&flow->jumps, index);
    size_t end = intervals_count_before(&flow->jumps, index + 1);
    for (size_t i = first; i < end; i++)
        search_add(search, flow->jumps.list.items[i].value);
    if (falls_into(flow, index))
        search_add(search, index - 1);
    size_t count = end - first + falls_into(flow, index);
    if (count || index == flow->entry)
        return count;
    ARRAY_EACH (jump, &flow->table_jumps)
        search_add(search, *jump);
    return flow->table_jumps.count;
}

size_t search_add_successors(struct flow_search *search, size_t index)
{
    const struct instruction *instruction = &search->flow->instructions.list.items[index];
    bool jumps = instruction->target &&
                 (instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_BRANCH);
    if (jumps)
        search_add(search, flow_index(search->flow, instruction->target));
    if (falls_into(search->flow, index + 1))
        search_add(search, index + 1);
    return jumps + falls_into(search->flow, index + 1);
}

bool search_next(struct flow_search *search, size_t *index)
{
    if (search->taken == search->found.count)
        return false;
    *index = *(size_t *)map_key(&search->found, search->taken++);
    return true;
}

void search_free(struct flow_search *search)
{
    map_free(&search->found);
}

bool dominates(const struct flow *flow, size_t earlier, size_t later)
{
    bool avoids = false;
    struct flow_search search = {.flow = flow};
    search_add(&search, later);
    for (size_t index; !avoids && search_next(&search, &index);)
        if (index != earlier && !(avoids = index == flow->entry))
            search_add_predecessors(&search, index);
    search_free(&search);
    return !avoids;
}
