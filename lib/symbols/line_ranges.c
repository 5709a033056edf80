#include "symbols/line_ranges.h"

#include "symbols/fortran_calls.h"
#include "symbols/lost_calls.h"
#include "symbols/merged_calls.h"

static struct line_range lines_by_code(const struct located_call *call, time_t built,
                                       bool is_traced, struct line_range lines)
{
    struct dwarf_unit *unit = call->unit;
    bool is_innermost = call->scope == scope_at(unit, instruction_at(call, call->index)->address);
    if (call->line && is_innermost && is_merged(call))
        return enclosing_lines(call, unit->is_gfortran ? call->line : UINT32_MAX);
    if (unit->is_gfortran && find_borrowed_line(call, built, is_traced, &lines))
        return lines;
    return call->line ? lines : enclosing_lines(call, UINT32_MAX);
}

struct line_range stated_line(struct dwarf_unit *unit, struct code_scope *scope, uint64_t address)
{
    uint64_t position = position_in(unit, scope, address);
    return (struct line_range){position >> 32, position, 0};
}

struct line_range lines_in_scope(const struct elf_file *code, struct dwarf_unit *unit,
                                 struct code_scope *scope, uint64_t address, bool is_traced)
{
    struct line_range lines = stated_line(unit, scope, address);
    if (!scope)
        return lines;
    /* A row without a line keeps the file of whatever came before it. */
    if (!lines.line) {
        struct line_range all = lines_of_scope(unit, scope);
        if (!all.line)
            return lines;
        lines.file = all.file;
    }
    const struct flow *flow = flow_of(code, unit, function_at(unit, address));
    struct located_call call = {unit, scope, flow, flow_index(flow, address), lines.file, 0};
    if (call.index == flow->instructions.list.count)
        return lines;
    call.line = line_at(&call, call.index);
    time_t built = code->status.st_mtime;
    return with_lost_calls(&call, built, lines_by_code(&call, built, is_traced, lines));
}
