#include "symbols/object.h"

#include "base/clock.h"
#include "sites/protocol.h"
#include "symbols/debug_files.h"
#include "symbols/line_ranges.h"
#include "symbols/symbol_names.h"

#include <strings.h>

static bool is_same_file(const struct elf_file *file, const struct code_file *ran)
{
    if (*ran->build_id)
        return strcasecmp(file->build_id, ran->build_id) == 0;
    struct timespec modified = file->status.st_mtim;
    return (uint64_t)file->status.st_size == ran->size_bytes &&
           modified.tv_sec * NS_PER_SECOND + modified.tv_nsec == ran->modified_ns;
}

void object_open_without_lines(struct object *object, const char *path, const struct code_file *ran)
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
    object->imports = read_imports(file);
    if (!elf_file_has_section(file, ".debug_info"))
        object->separate = open_separate_debug_file(file);
}

void object_open(struct object *object, const char *path, const struct code_file *ran)
{
    object_open_without_lines(object, path, ran);
    struct elf_file *file = object->program;
    if (file && !elf_file_has_section(file, ".debug_info"))
        file = object->separate;
    if (file)
        object->units = units_open(file, &object->error);
}

void object_close(struct object *object)
{
    names_free(&object->texts);
    ARRAY_FREE(&object->imports);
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

struct dwarf_unit *object_unit(const struct object *object, uint64_t address)
{
    struct dwarf_unit *unit = object->units ? unit_at_address(object->units, address) : NULL;
    if (unit)
        unit_read_lines(unit);
    return unit;
}

struct frame object_frame(struct object *object, struct dwarf_unit *unit, struct code_scope *scope,
                          struct line_range lines, uint64_t return_address)
{
    const char *name = scope ? scope_function(unit, scope) : "";
    bool is_outermost = !scope || !scope_caller(unit, scope);
    SCOPED char *function =
        !*name && is_outermost ? symbol_function(object, return_address - 1) : copy_text(name);
    const char *file = unit ? unit_file(unit, lines.file) : NULL;
    if (!file || !lines.line)
        return frame_without_line(object->path, return_address, function, &object->texts);
    return (struct frame){names_keep(&object->texts, file), names_keep(&object->texts, function),
                          lines.line, lines.last_line > lines.line ? lines.last_line : 0};
}

void object_add_frames(struct object *object, uint64_t return_address, struct frames *frames)
{
    bool is_traced = return_address & ENTERED_TRACER, is_sampled = return_address & SAMPLED_ADDRESS;
    return_address &= ~(ENTERED_TRACER | SAMPLED_ADDRESS);
    /* What follows a call may belong to the next line, or to the next function. */
    uint64_t address = return_address - 1;
    struct dwarf_unit *unit = object_unit(object, address);
    struct code_scope *scope = unit ? scope_at(unit, address) : NULL;
    do {
        struct line_range lines =
            !unit        ? (struct line_range){0}
            : is_sampled ? stated_line(unit, scope, address)
                         : lines_in_scope(object->program, unit, scope, address, is_traced);
        is_traced = false;
        *ARRAY_PUSH(&frames->list) = object_frame(object, unit, scope, lines, return_address);
    } while (scope && (scope = scope_caller(unit, scope)));
}
