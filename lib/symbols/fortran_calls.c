#include "symbols/fortran_calls.h"

static uint64_t column_at(const struct located_call *call, size_t index)
{
    const struct valued_interval *row =
        intervals_find(&call->unit->columns, instruction_at(call, index)->address, LEAST_VALUE);
    return row ? row->value : 0;
}

/* Unlike the branches that check or copy a call's arguments. */
static bool may_skip_call(const struct located_call *call, size_t branch)
{
    bool skips = false;
    struct flow_search search = {.flow = call->flow};
    search_add(&search, branch);
    for (size_t index; !skips && search_next(&search, &index);) {
        enum instruction_kind kind = instruction_at(call, index)->kind;
        skips = kind == INSTRUCTION_RETURN ||
                (kind != INSTRUCTION_PLAIN && line_at(call, index) != call->line);
        if (index != call->index)
            search_add_successors(&search, index);
    }
    search_free(&search);
    return skips && dominates(call->flow, branch, call->index);
}

/* The column tells the condition of `if (c) call` from a call that has its own line. */
static bool shares_position_with_branch(const struct located_call *call)
{
    for (size_t i = 0; i < call->flow->instructions.list.count; i++)
        if (instruction_at(call, i)->kind == INSTRUCTION_BRANCH && line_at(call, i) == call->line &&
            column_at(call, i) == column_at(call, call->index) && may_skip_call(call, i))
            return true;
    return false;
}

static bool is_call_on_line(const struct located_call *call, size_t index, uint32_t line)
{
    return instruction_at(call, index)->kind == INSTRUCTION_CALL && line_at(call, index) == line;
}

static bool has_call_on_line(const struct located_call *call, uint32_t line)
{
    for (size_t i = 0; i < call->flow->instructions.list.count; i++)
        if (is_call_on_line(call, i, line))
            return true;
    return false;
}

/* As the last statement of a loop is. */
static bool is_followed_by_earlier_line(const struct located_call *call)
{
    bool found = false;
    struct flow_search search = {.flow = call->flow};
    search_add(&search, call->index);
    for (size_t index; !found && search_next(&search, &index);) {
        uint32_t line = line_at(call, index);
        found = line && line < call->line;
        if (!line || line == call->line)
            search_add_successors(&search, index);
    }
    search_free(&search);
    return found;
}

/* Whether another call is on that line, and cannot have borrowed it. */
static bool is_taken(const struct located_call *call, uint32_t line)
{
    struct located_call other = *call;
    other.line = line;
    for (other.index = 0; line != call->line && other.index < call->flow->instructions.list.count;
         other.index++)
        if (is_call_on_line(call, other.index, line) && !shares_position_with_branch(&other) &&
            !is_followed_by_earlier_line(&other))
            return true;
    return false;
}

/* The first and the last among the lines that the call may be; 0 if there is none. */
static struct line_range call_statements_in(const struct located_call *call,
                                            const struct source *source, bool is_traced,
                                            struct line_range lines)
{
    struct line_range found = {lines.file, 0, 0};
    ARRAY_EACH (statement, &source->calls)
        if ((statement->is_traced || !is_traced) && statement->last_line >= lines.line &&
            statement->last_line <= lines.last_line && !is_taken(call, statement->last_line)) {
            found.line = found.line ?: statement->last_line;
            found.last_line = statement->last_line;
        }
    return found;
}

bool find_borrowed_line(const struct located_call *call, time_t built, bool is_traced,
                        struct line_range *lines)
{
    const struct source *source = source_of(call, built);
    struct line_range own = {call->file, call->line, call->line};
    bool is_no_call = source->is_known && !call_statements_in(call, source, is_traced, own).line;
    bool may_be_earlier_line = !call->line || shares_position_with_branch(call);
    if (!may_be_earlier_line && !(is_traced && is_no_call) && !is_followed_by_earlier_line(call))
        return false;

    *lines = enclosing_lines(call, call->line ?: UINT32_MAX);
    /* The statement before has that line to itself, unless its call was merged with this one. */
    if (lines->line != call->line && has_call_on_line(call, lines->line))
        lines->line++;
    if (!may_be_earlier_line && !is_no_call)
        lines->last_line = call->line;
    struct line_range calls = call_statements_in(call, source, is_traced, *lines);
    if (is_traced && !calls.line)
        calls = call_statements_in(call, source, true,
                                   (struct line_range){call->file, lines->line, UINT32_MAX});
    /* Any other call may be a function's, which has its own line. */
    if (!is_traced && call->line && source->is_known) {
        calls.line = calls.line ?: call->line;
        LOWER(calls.line, call->line);
        RAISE(calls.last_line, call->line);
    }
    if (calls.line)
        *lines = calls;
    return true;
}
