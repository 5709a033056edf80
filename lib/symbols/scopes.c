/* One walk over a unit's entries, which finds its functions, calls and named containers. */
#include "base/files.h"
#include "symbols/paths.h"
#include "symbols/units.h"

/* Far beyond any compiler's output; it keeps a damaged file from exhausting the stack. */
#define GREATEST_DEPTH 2000

static bool is_container(Dwarf_Half tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

static bool is_block(Dwarf_Half tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Returns the new scope, or NO_SCOPE for an entry without code. */
static size_t add_scope(struct dwarf_unit *unit, Dwarf_Die die, size_t caller)
{
    size_t index = unit->scopes.count, first_piece = unit->scope_code.list.count;
    if (!unit_add_code(unit, die, &unit->scope_code, index))
        return NO_SCOPE;
    *ARRAY_PUSH(&unit->scopes) =
        (struct code_scope){.die_offset = die_offset(die),
                            .entry = first_piece < unit->scope_code.list.count
                                         ? unit->scope_code.list.items[first_piece].begin
                                         : 0,
                            .caller = caller,
                            .call_file = die_number(die, DW_AT_call_file),
                            .call_line = die_number(die, DW_AT_call_line)};
    return index;
}

/* 0 if it is absent. */
static uint64_t die_address(Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    if (dwarf_attr(die, name, &attribute, NULL) != DW_DLV_OK)
        return 0;
    dwarf_formaddr(attribute, &address, NULL);
    dwarf_dealloc_attribute(attribute);
    return address;
}

static bool die_has(Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Bool has = false;
    dwarf_hasattr(die, name, &has, NULL);
    return has;
}

/* Before DWARF 5 the same was a GNU extension, with other names. */
static void add_call(struct dwarf_unit *unit, Dwarf_Die die)
{
    uint64_t after = die_address(die, DW_AT_call_return_pc) ?: die_address(die, DW_AT_low_pc);
    uint64_t address = after ? after - 1 : die_address(die, DW_AT_call_pc);
    if (unit_is_linked(unit, address))
        *ARRAY_PUSH(&unit->calls) = (struct call_entry){die_offset(die), address,
                                                        die_has(die, DW_AT_call_tail_call) ||
                                                            die_has(die, DW_AT_GNU_tail_call)};
}

/* Returns the offset of the last entry seen. */
static uint64_t walk_children(struct dwarf_unit *unit, Dwarf_Die parent, size_t around, int depth)
{
    struct dwarf_file *file = unit->entries;
    uint64_t last = die_offset(parent);
    Dwarf_Die die, next;
    bool more = depth < GREATEST_DEPTH && dwarf_file_ok(file, dwarf_child(parent, &die, NULL));
    for (; more; die = next) {
        Dwarf_Half tag = die_tag(die);
        uint64_t offset = last = die_offset(die);
        size_t scope = around;
        if (tag == DW_TAG_subprogram)
            scope = add_scope(unit, die, NO_SCOPE);
        else if (tag == DW_TAG_inlined_subroutine && around != NO_SCOPE)
            scope = add_scope(unit, die, around);
        else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_call(unit, die);
        if (is_container(tag) || is_block(tag))
            last = walk_children(unit, die, scope, depth + 1);
        if (is_container(tag))
            intervals_add(&unit->containers, offset + 1, last + 1, offset);
        more = dwarf_file_ok(file, dwarf_siblingof_b(file->debug, die, true, &next, NULL));
        dwarf_dealloc_die(die);
    }
    return last;
}

/* Takes the unit's entries from a .dwo file, if that is from the same compilation. Returns their
 * root or NULL, and frees the path. */
static Dwarf_Die adopt_split_file(struct dwarf_unit *unit, char *path)
{
    struct elf_file *elf = elf_file_open(path, &(struct error){0});
    free(path);
    struct dwarf_file *file = elf ? dwarf_file_open(elf, unit->all->file->error) : NULL;
    uint64_t split_id;
    for (Dwarf_Die root; file && (root = dwarf_file_next_unit(file, &split_id));) {
        if (split_id == unit->split_id) {
            unit->entries = file;
            return root;
        }
        dwarf_dealloc_die(root);
    }
    dwarf_file_close(file);
    elf_file_close(elf);
    return NULL;
}

/* NULL unless the unit was compiled with -gsplit-dwarf and its .dwo file is found. */
static Dwarf_Die open_split_root(struct dwarf_unit *unit)
{
    const char *name =
        die_text(unit->root, unit->version < 5 ? DW_AT_GNU_dwo_name : DW_AT_dwo_name);
    const char *compiled_in = die_text(unit->root, DW_AT_comp_dir);
    if (!name)
        return NULL;
    Dwarf_Die root = adopt_split_file(unit, join_paths(compiled_in ? compiled_in : "", name));
    if (root)
        return root;
    SCOPED char *folder = real_folder_of(unit->all->file->elf->path);
    root = adopt_split_file(unit, join_paths(folder, basename(name)));
    return root;
}

/* gcc lists its options there, unless it is told not to. */
static void read_producer(struct dwarf_unit *unit, const char *producer)
{
    bool optimises = !strstr(producer, " -");
    for (const char *level = producer; (level = strstr(level, " -O")); level++)
        optimises = !strchr("01g ", level[strlen(" -O")]);
    unit->is_gfortran = has_prefix(producer, "GNU Fortran");
    unit->merges_calls = has_prefix(producer, "GNU ") && optimises;
    unit->calls_by_pointers = strstr(producer, "-mcmodel=large");
}

void unit_read_scopes(struct dwarf_unit *unit)
{
    if (unit->has_scopes)
        return;
    unit->has_scopes = true;
    Dwarf_Die split_root = open_split_root(unit);
    Dwarf_Die root = split_root ?: unit->root;
    read_producer(unit, die_text(root, DW_AT_producer) ?: "");
    walk_children(unit, root, NO_SCOPE, 0);
    if (split_root)
        dwarf_dealloc_die(split_root);
    intervals_index(&unit->scope_code);
    intervals_index(&unit->containers);
}

struct code_scope *scope_at(const struct dwarf_unit *unit, uint64_t address)
{
    const struct valued_interval *code = intervals_find(&unit->scope_code, address, GREATEST_VALUE);
    return code ? &unit->scopes.items[code->value] : NULL;
}

struct code_scope *scope_caller(const struct dwarf_unit *unit, const struct code_scope *scope)
{
    return scope->caller == NO_SCOPE ? NULL : &unit->scopes.items[scope->caller];
}

struct code_scope *function_at(const struct dwarf_unit *unit, uint64_t address)
{
    struct code_scope *scope = scope_at(unit, address);
    while (scope && scope_caller(unit, scope))
        scope = scope_caller(unit, scope);
    return scope;
}

struct intervals scope_rows(const struct dwarf_unit *unit, const struct code_scope *scope)
{
    struct intervals rows = {0};
    ARRAY_EACH (piece, &unit->scope_code.list) {
        if (&unit->scopes.items[piece->value] != scope)
            continue;
        for (size_t i = intervals_count_before(&unit->lines, piece->begin);
             i < unit->lines.list.count && unit->lines.list.items[i].begin < piece->end; i++) {
            const struct valued_interval *row = &unit->lines.list.items[i];
            intervals_add(&rows, row->begin, row->end < piece->end ? row->end : piece->end, 0);
        }
    }
    return rows;
}
