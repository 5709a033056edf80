#include "symbols/located_call.h"

uint64_t position_in(struct dwarf_unit *unit, const struct code_scope *scope, uint64_t address)
{
    const struct valued_interval *row = intervals_find(&unit->lines, address, LEAST_VALUE);
    uint64_t position = row ? row->value : 0;
    for (struct code_scope *at = scope_at(unit, address); at != scope;
         at = scope_caller(unit, at)) {
        if (!at)
            return 0;
        position = line_value(at->call_file, at->call_line);
    }
    return position;
}

struct line_range lines_of_scope(struct dwarf_unit *unit, struct code_scope *scope)
{
    struct line_range all = {0};
    struct intervals rows = scope_rows(unit, scope);
    ARRAY_EACH (row, &rows.list) {
        uint64_t position = position_in(unit, scope, row->begin);
        if (!all.line)
            all = (struct line_range){position >> 32, position, position};
        if (position >> 32 == all.file && (uint32_t)position) {
            LOWER(all.line, (uint32_t)position);
            RAISE(all.last_line, (uint32_t)position);
        }
    }
    ARRAY_FREE(&rows.list);
    return all;
}

const struct source *source_of(const struct located_call *call, time_t built)
{
    struct map *sources = &call->unit->sources;
    if (!sources->key_size)
        *sources = (struct map)MAP_OF(uint32_t, struct source);
    bool added;
    struct source *source = map_at(sources, &call->file, &added);
    if (added && unit_file(call->unit, call->file))
        *source = source_read(unit_file(call->unit, call->file), call->unit->is_gfortran, built);
    return source;
}

const struct instruction *instruction_at(const struct located_call *call, size_t index)
{
    return &call->flow->instructions.list.items[index];
}

static bool is_in_scope(const struct located_call *call, size_t index)
{
    return position_in(call->unit, call->scope, instruction_at(call, index)->address);
}

uint32_t line_at(const struct located_call *call, size_t index)
{
    uint64_t position = position_in(call->unit, call->scope, instruction_at(call, index)->address);
    uint32_t line = position;
    bool is_heading =
        call->unit->is_gfortran && line == scope_heading_line(call->unit, call->scope);
    return position >> 32 == call->file && !is_heading ? line : 0;
}

/* Optimisers move plain instructions past their neighbours, so the lines of those bound nothing. */
static uint32_t bounding_line(const struct located_call *call, size_t index)
{
    return instruction_at(call, index)->kind == INSTRUCTION_PLAIN ? 0 : line_at(call, index);
}

/* The least and the greatest line that run just before the call. The least is 0 if a way to the
 * call has none. */
static struct line_range lines_before(const struct located_call *call, uint32_t too_late)
{
    struct line_range lines = {call->file, UINT32_MAX, call->line};
    struct flow_search search = {.flow = call->flow};
    search_add(&search, call->index);
    for (size_t index; search_next(&search, &index);) {
        uint32_t line = bounding_line(call, index);
        RAISE(lines.last_line, line);
        if (line && line != call->line && line < too_late)
            LOWER(lines.line, line);
        else if (!is_in_scope(call, index) || !search_add_predecessors(&search, index))
            lines.line = 0;
    }
    search_free(&search);
    return lines;
}

/* The greatest of the first lines past `passed` on the ways from the call, or 0 if a way has none.
 * So a way back to a loop's head is followed on to the loop's exit. */
static uint32_t line_after(const struct located_call *call, uint32_t passed)
{
    uint32_t last = 0;
    bool is_known = true;
    struct flow_search search = {.flow = call->flow};
    search_add(&search, call->index);
    for (size_t index; search_next(&search, &index);)
        if (bounding_line(call, index) > passed)
            RAISE(last, line_at(call, index));
        else if (!is_in_scope(call, index) || !search_add_successors(&search, index))
            is_known = false;
    search_free(&search);
    return is_known ? last : 0;
}

/* An inlined procedure has no code for its END, and its last calls may have no lines either. */
static uint32_t line_of_end(const struct located_call *call)
{
    uint32_t last = lines_of_scope(call->unit, call->scope).last_line, next_heading = UINT32_MAX;
    if (call->unit->is_gfortran && scope_caller(call->unit, call->scope))
        ARRAY_EACH (scope, &call->unit->scopes)
            if (scope_heading_line(call->unit, scope) > last)
                LOWER(next_heading, scope->heading_line);
    return next_heading == UINT32_MAX ? last : next_heading - 1;
}

struct line_range enclosing_lines(const struct located_call *call, uint32_t too_late)
{
    struct line_range before = lines_before(call, too_late);
    struct line_range lines = {call->file, before.line,
                               line_after(call, before.last_line) ?: line_of_end(call)};
    if (!lines.line || lines.line == UINT32_MAX)
        lines.line = scope_heading_line(call->unit, call->scope)
                         ?: lines_of_scope(call->unit, call->scope).line;
    if (call->line)
        LOWER(lines.line, call->line);
    return lines;
}
