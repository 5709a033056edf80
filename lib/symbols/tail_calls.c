#include "symbols/tail_calls.h"

#include "sites/protocol.h"
#include "symbols/line_ranges.h"
#include "symbols/machine_code.h"
#include "symbols/symbol_names.h"

#include <strings.h>

/* Functions that end by calling each other would be followed for ever. */
enum { LONGEST_CHAIN = 4 };

struct callee {
    const char *symbol; /* NULL if it is called through a pointer */
    uint64_t address;   /* 0 if it is in another file */
};

/* Where a chain of jumps is known to have ended. */
struct destination {
    enum { TO_TRACER, TO_OTHER_FILE, TO_FUNCTION } kind;
    const char *symbol; /* of that function; NULL if it has none */
};

static bool is_tracer_entry(struct callee callee)
{
    static const char *const reserved[] = {"MPI_",  "MPIX_",   "PMPI_",   "MT_",
                                           "gasp_", "_ZN3MPI", "_ZNK3MPI"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        size_t size = strlen(reserved[i]);
        /* Fortran's are in lower case, but so may be a C function of the program's own. */
        if (strncasecmp(callee.symbol, reserved[i], size) == 0)
            return strncmp(callee.symbol, reserved[i], size) == 0 || !callee.address ||
                   callee.symbol[strlen(callee.symbol) - 1] == '_';
    }
    return false;
}

/* The compiler's clones and parts of "solve" have symbols such as "solve.isra.0". */
static bool is_same_function(const char *symbol, const char *other)
{
    size_t size = strcspn(symbol, ".@");
    return size == strcspn(other, ".@") && strncmp(symbol, other, size) == 0;
}

/* A jump through a pointer may go to any of the program's functions. */
static bool may_be_destination(struct callee callee, struct destination destination)
{
    if (!callee.symbol)
        return destination.kind != TO_TRACER;
    if (destination.kind == TO_FUNCTION)
        return destination.symbol && is_same_function(callee.symbol, destination.symbol);
    return destination.kind == TO_TRACER ? is_tracer_entry(callee)
                                         : !callee.address && !is_tracer_entry(callee);
}

static struct elf_file *file_with_symbols(const struct object *object)
{
    return object->separate ?: object->program;
}

static struct callee callee_at(const struct object *object, uint64_t target)
{
    const struct valued_interval *function =
        intervals_find(&file_with_symbols(object)->functions, target, LEAST_VALUE);
    return function && function->begin == target
               ? (struct callee){elf_file_symbol(file_with_symbols(object), target), target}
               : (struct callee){0};
}

bool is_programs_function(const struct object *object, uint64_t address)
{
    struct callee callee = callee_at(object, address);
    return callee.symbol && !is_tracer_entry(callee);
}

static struct callee callee_named(const struct object *object, const char *symbol)
{
    struct callee callee = {.symbol = symbol};
    if (callee.symbol && !is_tracer_entry((struct callee){callee.symbol, 1}))
        callee.address = elf_file_find_function(file_with_symbols(object), callee.symbol);
    return callee;
}

static struct callee callee_of(const struct object *object, struct dwarf_unit *unit,
                               const struct call_entry *call)
{
    return callee_named(object, call_entry_symbol(unit, call));
}

static bool is_jump_from(struct dwarf_unit *unit, const struct call_entry *call,
                         const struct code_scope *function)
{
    return call->is_tail_call && function_at(unit, call->address) == function;
}

/* Both are NULL for a function without debug information. */
static struct code_scope *scope_of(const struct object *object, struct callee callee,
                                   struct dwarf_unit **unit)
{
    *unit = callee.address ? object_unit(object, callee.address) : NULL;
    return *unit ? function_at(*unit, callee.address) : NULL;
}

static bool leads_to(const struct object *object, struct callee callee,
                     struct destination destination, int steps_left)
{
    if (may_be_destination(callee, destination))
        return true;
    struct dwarf_unit *unit;
    const struct code_scope *function = steps_left ? scope_of(object, callee, &unit) : NULL;
    for (size_t i = 0; function && i < unit->calls.count; i++)
        if (is_jump_from(unit, &unit->calls.items[i], function) &&
            leads_to(object, callee_of(object, unit, &unit->calls.items[i]), destination,
                     steps_left - 1))
            return true;
    return false;
}

/* A function of another file is given the address of the call to it. */
static void add_frames_in(struct object *object, struct callee callee, uint64_t return_address,
                          struct destination destination, int steps_left, struct frames *frames)
{
    struct dwarf_unit *unit;
    struct code_scope *function = scope_of(object, callee, &unit);
    if (!function) {
        SCOPED char *name = readable_symbol(callee.symbol);
        *ARRAY_PUSH(&frames->list) = frame_without_line(
            object->path, callee.address ?: return_address, name, &object->texts);
        return;
    }
    const struct call_entry *only = NULL;
    struct line_range hull = {0};
    size_t count = 0;
    bool in_one_file = true;
    ARRAY_EACH (call, &unit->calls) {
        if (!is_jump_from(unit, call, function) ||
            !leads_to(object, callee_of(object, unit, call), destination, steps_left))
            continue;
        struct line_range lines =
            lines_in_scope(object->program, unit, function, call->address, false);
        if (!count++)
            hull = lines;
        only = call;
        in_one_file &= lines.file == hull.file;
        LOWER(hull.line, lines.line);
        RAISE(hull.last_line, lines.last_line ?: lines.line);
    }
    if (count != 1) {
        hull = count && in_one_file ? hull : lines_of_scope(unit, function);
        *ARRAY_PUSH(&frames->list) = object_frame(object, unit, function, hull, callee.address + 1);
        return;
    }
    struct callee next = callee_of(object, unit, only);
    bool has_arrived = may_be_destination(next, destination);
    if (!has_arrived)
        add_frames_in(object, next, return_address, destination, steps_left - 1, frames);
    bool enters_tracer = has_arrived && destination.kind == TO_TRACER;
    object_add_frames(object, (only->address + 1) | (enters_tracer ? ENTERED_TRACER : 0), frames);
}

static struct destination destination_at(const struct object *object, uint64_t inner_address)
{
    if (!inner_address || inner_address == IN_OTHER_FILE)
        return (struct destination){inner_address ? TO_OTHER_FILE : TO_TRACER, NULL};
    return (struct destination){TO_FUNCTION,
                                elf_file_symbol(file_with_symbols(object), inner_address - 1)};
}

/* For a call that does not go straight to a function of the file. */
static struct callee indirect_callee(const struct object *object, struct instruction call)
{
    struct dwarf_unit *unit = object_unit(object, call.address);
    for (size_t i = 0; unit && i < unit->calls.count; i++)
        if (unit->calls.items[i].address - call.address < call.size &&
            call_entry_symbol(unit, &unit->calls.items[i]))
            return callee_of(object, unit, &unit->calls.items[i]);
    uint64_t slot = call.target ? slot_of_stub(object->program, call.target) : call.slot;
    ARRAY_EACH (import, &object->imports)
        if (import->slot == slot)
            return callee_named(object, import->symbol);
    return (struct callee){0};
}

static bool may_point_at_tracer(const struct object *object)
{
    ARRAY_EACH (import, &object->imports)
        if (!strcmp(import->symbol, "dlsym") ||
            (import->is_address_taken && is_tracer_entry((struct callee){import->symbol, 0})))
            return true;
    return false;
}

static bool has_jump_to_tracer(const struct object *object)
{
    for (size_t i = 0; object->units && i < object->units->list.count; i++) {
        struct dwarf_unit *unit = &object->units->list.items[i];
        unit_read_scopes(unit);
        ARRAY_EACH (call, &unit->calls)
            if (call->is_tail_call && may_be_destination(callee_of(object, unit, call),
                                                         (struct destination){TO_TRACER, NULL}))
                return true;
    }
    return false;
}

/* The tracer was entered by a call through a pointer. That was MPI's function itself if the file
 * can have such a pointer, and has no function that could have come between. */
static bool pointer_may_hide_frames(struct object *object, uint64_t address)
{
    const struct dwarf_unit *unit = object_unit(object, address);
    if (unit && unit->calls_by_pointers)
        return false;
    if (object->pointers == POINTERS_UNJUDGED)
        object->pointers = may_point_at_tracer(object) && !has_jump_to_tracer(object)
                               ? POINTERS_ARE_MPIS
                               : POINTERS_MAY_JUMP;
    return object->pointers == POINTERS_MAY_JUMP;
}

void add_tail_call_frames(struct object *object, uint64_t return_address, uint64_t inner_address,
                          struct frames *frames)
{
    if (!object->program)
        return;
    struct destination destination = destination_at(object, inner_address);
    struct instruction call = call_before(object->program, return_address);
    struct callee callee = callee_at(object, call.target);
    bool is_direct = callee.symbol;
    if (!is_direct)
        callee = indirect_callee(
            object, call.kind ? call : (struct instruction){return_address - 1, .size = 1});
    if (!callee.symbol && call.kind && !call.target && destination.kind == TO_TRACER &&
        pointer_may_hide_frames(object, call.address))
        *ARRAY_PUSH(&frames->list) =
            frame_without_line(object->path, return_address, THROUGH_POINTER, &object->texts);
    if (!callee.symbol || is_tracer_entry(callee) || may_be_destination(callee, destination))
        return;
    /* One function may have several symbols, and the loader may bind a name to another file's. */
    if (destination.kind != TO_TRACER && !is_direct &&
        !leads_to(object, callee, destination, LONGEST_CHAIN))
        return;
    add_frames_in(object, callee, return_address, destination, LONGEST_CHAIN, frames);
}
