#include "symbols/object.h"

#include "base/clock.h"
#include "sites/protocol.h"
#include "symbols/debug_files.h"
#include "symbols/paths.h"
#include "symbols/symbol_names.h"
#include "symbols/units.h"

#include <strings.h>

static bool is_same_file(const struct elf_file *file, const struct code_file *ran)
{
    if (*ran->build_id)
        return strcasecmp(file->build_id, ran->build_id) == 0;
    struct timespec modified = file->status.st_mtim;
    return (uint64_t)file->status.st_size == ran->size_bytes &&
           modified.tv_sec * NS_PER_SECOND + modified.tv_nsec == ran->modified_ns;
}

void object_open(struct object *object, const char *path, const struct code_file *ran)
{
    *object = (struct object){.path = path};
    struct elf_file *file = elf_file_open(path, &object->error);
    if (!file)
        return;
    if (ran && !is_same_file(file, ran)) {
        object->changed = true;
        fail(&object->error, "%s has changed since the program ran", path);
        elf_file_close(file);
        return;
    }
    object->program = file;
    if (!elf_file_has_section(file, ".debug_info"))
        file = object->separate = open_separate_debug_file(file);
    if (file)
        object->units = units_open(file, &object->error);
}

void object_close(struct object *object)
{
    names_free(&object->texts);
    units_close(object->units);
    elf_file_close(object->separate);
    elf_file_close(object->program);
}

enum code_state object_state(const struct object *object)
{
    return object->changed ? CODE_CHANGED : failed(&object->error) ? CODE_UNREADABLE : CODE_READ;
}

static char *symbol_function(const struct object *object, uint64_t address)
{
    const char *symbol = object->program ? elf_file_symbol(object->program, address) : NULL;
    if (!symbol && object->separate)
        symbol = elf_file_symbol(object->separate, address);
    return readable_symbol(symbol ? symbol : "");
}

struct frames object_frames(struct object *object, uint64_t return_address)
{
    /* What follows a call may belong to the next line, or to the next function. */
    uint64_t address = return_address - 1;
    struct dwarf_unit *unit = object->units ? unit_at_address(object->units, address) : NULL;
    struct frames frames = {0};
    struct names *texts = &object->texts;
    if (!unit) {
        char *function = symbol_function(object, address);
        *ARRAY_PUSH(&frames.list) =
            frame_without_line(object->path, return_address, function, texts);
        free(function);
        return frames;
    }
    unit_read_lines(unit);
    unit_read_scopes(unit);
    const struct valued_interval *row = intervals_find(&unit->lines, address, LEAST_VALUE);
    const struct valued_interval *innermost =
        intervals_find(&unit->scope_code, address, GREATEST_VALUE);
    struct code_scope *scope = innermost ? &unit->scopes.items[innermost->value] : NULL;
    for (uint64_t where = row ? row->value : 0;;) {
        bool outermost = !scope || scope->caller == NO_SCOPE;
        const char *name = scope ? scope_function(unit, scope) : "";
        char *function = !*name && outermost ? symbol_function(object, address) : copy_text(name);
        const char *file = unit_file(unit, where >> 32);
        uint32_t line = where;
        *ARRAY_PUSH(&frames.list) =
            file && line
                ? (struct frame){names_keep(texts, file), names_keep(texts, function), line, 0}
                : frame_without_line(object->path, return_address, function, texts);
        free(function);
        if (outermost)
            return frames;
        where = line_value(scope->call_file, scope->call_line);
        scope = &unit->scopes.items[scope->caller];
    }
}

static void add_line_code(struct dwarf_unit *unit, const char *source, uint32_t line,
                          struct intervals *code)
{
    unit_read_lines(unit);
    unit_read_scopes(unit);
    for (uint32_t file = 0; file < unit->files.count; file++) {
        if (!unit_file(unit, file) || !path_ends_with(unit_file(unit, file), source))
            continue;
        ARRAY_EACH (row, &unit->lines.list)
            if (row->value == line_value(file, line) &&
                unit_at_address(unit->all, row->begin) == unit)
                intervals_add(code, row->begin, row->end, 0);
        ARRAY_EACH (interval, &unit->scope_code.list) {
            const struct code_scope *scope = &unit->scopes.items[interval->value];
            if (scope->call_file == file && scope->call_line == line &&
                unit_at_address(unit->all, interval->begin) == unit)
                intervals_add(code, interval->begin, interval->end, 0);
        }
    }
}

struct code_ranges object_line_code(struct object *object, const char *source, uint32_t line)
{
    struct intervals code = {0};
    if (object->units && line)
        ARRAY_EACH (unit, &object->units->list)
            if (unit_may_use_file(unit, basename(source)))
                add_line_code(unit, source, line, &code);
    intervals_index(&code);

    struct code_ranges merged = {0};
    struct code_range *last = NULL;
    ARRAY_EACH (interval, &code.list) {
        if (!last || interval->begin > last->end) {
            last = ARRAY_PUSH(&merged.list);
            last->begin = interval->begin;
        }
        RAISE(last->end, interval->end);
    }
    ARRAY_FREE(&code.list);
    return merged;
}
