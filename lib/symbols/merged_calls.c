#include "symbols/merged_calls.h"

/* Whether the call's line has code on a way to this instruction, since the last call. */
static bool follows_own_code(const struct located_call *call, size_t index)
{
    bool found = false;
    struct flow_search search = {.flow = call->flow};
    search_add(&search, index);
    while (!found && search_next(&search, &index))
        if (index != call->index && !(found = line_at(call, index) == call->line) &&
            instruction_at(call, index)->kind != INSTRUCTION_CALL)
            search_add_predecessors(&search, index);
    search_free(&search);
    return found;
}

/* Whether, of the ways that meet here, one has begun the call's line and another has not. A way
 * back to the head of a loop does not count. */
static bool joins_other_line(const struct located_call *call, size_t join)
{
    bool has_own = false, has_other = false;
    struct flow_search ways = {.flow = call->flow};
    if (search_add_predecessors(&ways, join) > 1)
        for (size_t way; search_next(&ways, &way);) {
            bool *kind = follows_own_code(call, way) ? &has_own : &has_other;
            /* A call in a loop's condition may be jumped back to. A CALL statement never is. */
            bool is_jump_to_statement =
                call->unit->is_gfortran && instruction_at(call, way)->kind == INSTRUCTION_JUMP;
            *kind = *kind || is_jump_to_statement || !dominates(call->flow, join, way);
        }
    search_free(&ways);
    return has_own && has_other;
}

/* Merged calls share their last instructions, and each sets its own arguments before those. */
bool is_merged(const struct located_call *call)
{
    bool merged = false;
    struct flow_search search = {.flow = call->flow};
    search_add(&search, call->index);
    for (size_t index; !merged && search_next(&search, &index);)
        if (index == call->index || (line_at(call, index) == call->line &&
                                     instruction_at(call, index)->kind == INSTRUCTION_PLAIN)) {
            merged = joins_other_line(call, index);
            search_add_predecessors(&search, index);
        }
    search_free(&search);
    return merged;
}
