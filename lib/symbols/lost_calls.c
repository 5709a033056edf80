#include "symbols/lost_calls.h"

static bool is_between(uint32_t line, uint32_t first, uint32_t last)
{
    return first <= line && line <= last;
}

static bool is_on(const struct source_call *call, struct line_range lines)
{
    return call->line <= lines.last_line && lines.line <= call->last_line;
}

/* What the instruction calls, or what was inlined there. NULL if unknown. */
static const char *callee_name(const struct located_call *call)
{
    uint64_t address = instruction_at(call, call->index)->address;
    for (struct code_scope *at = scope_at(call->unit, address); at && at != call->scope;
         at = scope_caller(call->unit, at))
        if (scope_caller(call->unit, at) == call->scope)
            return scope_function(call->unit, at);
    ARRAY_EACH (entry, &call->unit->calls)
        if (entry->address - address < instruction_at(call, call->index)->size)
            return call_entry_symbol(call->unit, entry);
    return NULL;
}

/* Jumps count. Another function, unlike MPI's, may be inlined in one place and not in the next. */
static bool makes_call(const struct located_call *call, size_t index, bool is_traced)
{
    const struct instruction *own = instruction_at(call, call->index),
                             *other = instruction_at(call, index);
    if (other->target == own->target && (own->target || other->kind == own->kind))
        return true;
    return !is_traced && (other->kind == INSTRUCTION_CALL || other->kind == INSTRUCTION_RETURN ||
                          scope_at(call->unit, other->address) != call->scope);
}

/* A call with other arguments that has code left for them would have shown in is_merged. */
static bool has_lost_its_code(const struct located_call *call, const struct source_call *own,
                              const struct source_call *other)
{
    for (size_t i = 0; i < call->flow->instructions.list.count; i++)
        if (is_between(line_at(call, i), other->line, other->last_line) &&
            (makes_call(call, i, own->is_traced) ||
             (other->text != own->text && instruction_at(call, i)->kind != INSTRUCTION_JUMP)))
            return false;
    return true;
}

/* Unlike one in a lambda or an OpenMP region, or between an #if and an #endif with no code. */
static bool is_compiled_into_scope(const struct located_call *call, const struct source *source,
                                   const struct source_call *other)
{
    uint32_t first = 1, last = UINT32_MAX;
    ARRAY_EACH (line, &source->conditionals)
        if (*line < other->line)
            first = *line;
        else
            LOWER(last, *line);
    bool is_compiled = false;
    ARRAY_EACH (row, &call->unit->lines.list) {
        if (row->value >> 32 != call->file || !is_between(row->value, first, last))
            continue;
        is_compiled = true;
        struct code_scope *scope = is_between(row->value, other->line, other->last_line)
                                       ? scope_at(call->unit, row->begin)
                                       : NULL;
        if (scope && scope != call->scope && !scope_caller(call->unit, scope))
            return false;
    }
    return is_compiled && other->line >= scope_heading_line(call->unit, call->scope);
}

static bool is_namesake(const struct source_call *own, const struct source_call *other)
{
    return other->context.function == own->context.function && !strcmp(other->name, own->name);
}

/* Where gfortran lends lines, a line without a call shows nothing. Only their number does. */
static bool has_fewer_calls_than(const struct located_call *call, const struct source *source,
                                 const struct source_call *own)
{
    size_t made = 0, written = 0;
    for (size_t i = 0; i < call->flow->instructions.list.count; i++)
        made += makes_call(call, i, true) &&
                position_in(call->unit, call->scope, instruction_at(call, i)->address);
    ARRAY_EACH (other, &source->calls)
        written += is_namesake(own, other);
    return made < written;
}

static bool has_call_or_branch(const struct located_call *call, uint32_t first, uint32_t last)
{
    for (size_t i = 0; i < call->flow->instructions.list.count; i++) {
        enum instruction_kind kind = instruction_at(call, i)->kind;
        if ((kind == INSTRUCTION_CALL || kind == INSTRUCTION_BRANCH) &&
            is_between(line_at(call, i), first, last))
            return true;
    }
    return false;
}

/* What ran before and after the lost call now does so around the one that it was merged into,
 * unless its neighbour was merged too. */
static bool fits_flow(const struct located_call *call, const struct source *source,
                      const struct source_call *own, const struct source_call *other)
{
    struct line_range around = enclosing_lines(call, UINT32_MAX);
    if (!has_call_or_branch(call, around.last_line, other->line - 1) &&
        !has_call_or_branch(call, other->last_line + 1, around.line))
        return true;
    ptrdiff_t step = other > own ? 1 : -1;
    return (size_t)(other - source->calls.items + step) < source->calls.count &&
           is_namesake(own + step, other + step) && other[step].line != other->line &&
           !has_call_or_branch(call, other[step].line, other[step].last_line);
}

/* Calls that are no alternatives by their form, as in `if (a) ...; if (b) ...;`, are merged only
 * with the rest of their blocks. Otherwise the lost one is dead code. */
static bool may_be_alternatives(const struct source_call *own, const struct source_call *other)
{
    return other->context.way != own->context.way ||
           (other->text == own->text && other->rest == own->rest);
}

static void add_twins(const struct located_call *call, const struct source *source,
                      const struct source_call *own, struct line_range *lines)
{
    if (call->unit->is_gfortran && !has_fewer_calls_than(call, source, own))
        return;
    bool needs_same_text = !own->is_traced || call->unit->is_gfortran;
    ARRAY_EACH (other, &source->calls)
        if (other != own && is_namesake(own, other) &&
            (other->text == own->text || !needs_same_text) && has_lost_its_code(call, own, other) &&
            may_be_alternatives(own, other) && fits_flow(call, source, own, other) &&
            is_compiled_into_scope(call, source, other)) {
            uint32_t line = call->unit->is_gfortran ? other->last_line : other->line;
            LOWER(lines->line, line);
            RAISE(lines->last_line, line);
        }
}

struct line_range with_lost_calls(const struct located_call *call, time_t built,
                                  struct line_range lines)
{
    if (!call->unit->merges_calls || !lines.line)
        return lines;
    const struct source *source = source_of(call, built);
    const char *callee = callee_name(call);
    RAISE(lines.last_line, lines.line);
    /* If no call on the lines has the callee's name, any may be a macro that makes it. */
    bool is_named = false;
    ARRAY_EACH (own, &source->calls)
        is_named |= callee && is_on(own, lines) && strstr(callee, own->name);
    struct line_range all = lines;
    ARRAY_EACH (own, &source->calls)
        if (is_on(own, lines) && (!is_named || strstr(callee, own->name)))
            add_twins(call, source, own, &all);
    return all;
}
