#include "symbols/line_code.h"

#include "symbols/machine_code.h"
#include "symbols/paths.h"
#include "symbols/tail_calls.h"
#include "symbols/units.h"

struct line_search {
    struct object *object;
    const char *source;
    uint32_t line;
    struct intervals code;
};

static void for_each_file(struct line_search *search,
                          void (*add)(struct line_search *, struct dwarf_unit *, uint32_t file))
{
    ARRAY_EACH (unit, &search->object->units->list) {
        if (!unit_may_use_file(unit, basename(search->source)))
            continue;
        unit_read_lines(unit);
        for (uint32_t file = 0; file < unit->files.count; file++)
            if (unit_file(unit, file) && path_ends_with(unit_file(unit, file), search->source))
                add(search, unit, file);
    }
    intervals_index(&search->code);
}

static void add_own_code(struct line_search *search, struct dwarf_unit *unit, uint32_t file)
{
    ARRAY_EACH (row, &unit->lines.list)
        if (row->value == line_value(file, search->line) &&
            unit_at_address(unit->all, row->begin) == unit)
            intervals_add(&search->code, row->begin, row->end, 0);
    ARRAY_EACH (interval, &unit->scope_code.list) {
        const struct code_scope *scope = &unit->scopes.items[interval->value];
        if (scope->call_file == file && scope->call_line == search->line &&
            unit_at_address(unit->all, interval->begin) == unit)
            intervals_add(&search->code, interval->begin, interval->end, 0);
    }
}

/* The caller frees the list. */
static struct instructions calls_in(const struct line_search *search,
                                    const struct valued_interval *code)
{
    struct instructions all = {0}, calls = {0};
    decode_instructions(search->object->program, code->begin, code->end, &all);
    ARRAY_EACH (instruction, &all.list)
        if (instruction->kind == INSTRUCTION_CALL)
            *ARRAY_PUSH(&calls.list) = *instruction;
    ARRAY_FREE(&all.list);
    return calls;
}

static bool has_call(const struct line_search *search)
{
    size_t count = 0;
    ARRAY_EACH (code, &search->code.list) {
        struct instructions calls = calls_in(search, code);
        count += calls.list.count;
        ARRAY_FREE(&calls.list);
    }
    return count;
}

static bool is_sought(const struct line_search *search, const struct frame *frame)
{
    return frame->line && path_ends_with(frame->file, search->source) &&
           frame->line <= search->line && search->line <= (frame->last_line ?: frame->line);
}

/* Frees the frames. */
static void add_if_sought(struct line_search *search, uint64_t address, struct frames *frames)
{
    ARRAY_EACH (frame, &frames->list)
        if (is_sought(search, frame))
            intervals_add(&search->code, address, address + 1, 0);
    ARRAY_FREE(&frames->list);
}

static void add_calls_in_ranges(struct line_search *search, struct dwarf_unit *unit, uint32_t file)
{
    ARRAY_EACH (row, &unit->lines.list) {
        if (row->value >> 32 != file)
            continue;
        struct instructions calls = calls_in(search, row);
        ARRAY_EACH (call, &calls.list) {
            struct frames frames = {0};
            bool is_traced = !is_programs_function(search->object, call->target);
            object_add_frames(search->object,
                              (call->address + call->size) | (is_traced ? ENTERED_TRACER : 0),
                              &frames);
            /* Else every MPI call below it would count as a visit to each line of its range. */
            if (!is_traced && frames.list.items[0].last_line)
                frames.list.count = 0;
            add_if_sought(search, call->address + call->size - 1, &frames);
        }
        ARRAY_FREE(&calls.list);
    }
}

static bool has_tail_call(const struct line_search *search)
{
    ARRAY_EACH (unit, &search->object->units->list)
        ARRAY_EACH (call, &unit->calls)
            if (call->is_tail_call && intervals_find(&search->code, call->address, LEAST_VALUE))
                return true;
    return false;
}

/* A tail call returns to the caller of its function, which may be in any unit. */
static void add_callers_of_tail_calls(struct line_search *search)
{
    ARRAY_EACH (unit, &search->object->units->list) {
        unit_read_scopes(unit);
        ARRAY_EACH (call, &unit->calls) {
            struct frames frames = {0};
            if (!call->is_tail_call)
                add_tail_call_frames(search->object, call->address + 1, 0, &frames);
            add_if_sought(search, call->address, &frames);
        }
    }
    intervals_index(&search->code);
}

struct code_ranges find_line_code(struct object *object, const char *source, uint32_t line)
{
    struct line_search search = {object, source, line, .code.list = {0}};
    if (object->units && line) {
        for_each_file(&search, add_own_code);
        if (!has_call(&search))
            for_each_file(&search, add_calls_in_ranges);
        if (has_tail_call(&search))
            add_callers_of_tail_calls(&search);
    }

    struct code_ranges merged = {0};
    struct code_range *last = NULL;
    ARRAY_EACH (interval, &search.code.list) {
        if (!last || interval->begin > last->end) {
            last = ARRAY_PUSH(&merged.list);
            last->begin = interval->begin;
        }
        RAISE(last->end, interval->end);
    }
    ARRAY_FREE(&search.code.list);
    return merged;
}
