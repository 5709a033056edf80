#include "symbols/units.h"

#include "symbols/debug_files.h"
#include "symbols/flow.h"

static void index_units(struct units *units)
{
    uint64_t split_id;
    for (Dwarf_Die root; (root = dwarf_file_next_unit(units->file, &split_id));) {
        size_t index = units->list.count;
        struct dwarf_unit *unit = ARRAY_PUSH(&units->list);
        *unit = (struct dwarf_unit){
            .all = units, .root = root, .split_id = split_id, .entries = units->file};
        Dwarf_Addr base_address = 0;
        Dwarf_Off offset = 0, size = 0;
        dwarf_get_version_of_die(root, &unit->version, &unit->offset_size);
        dwarf_lowpc(root, &base_address, NULL);
        dwarf_die_CU_offset_range(root, &offset, &size, NULL);
        unit->base_address = base_address;
        intervals_add(&units->offsets, offset, offset + size, index);
        /* Not from .debug_aranges, which clang does not write. */
        unit_add_code(unit, root, &units->code, index);
    }
    intervals_index(&units->offsets);
    intervals_index(&units->code);
}

static struct units *open_indexed(struct elf_file *elf, struct units *common, struct error *error)
{
    struct dwarf_file *file = dwarf_file_open(elf, error);
    if (!file)
        return NULL;
    struct units *units = allocate(1, sizeof *units);
    *units = (struct units){.file = file, .common = common};
    if (common)
        dwarf_set_tied_dbg(file->debug, common->file->debug, NULL);
    index_units(units);
    return units;
}

static void free_unit(struct dwarf_unit *unit)
{
    ARRAY_EACH (path, &unit->files)
        free(*path);
    ARRAY_EACH (scope, &unit->scopes) {
        free(scope->function);
        flow_free(scope->flow);
    }
    ARRAY_FREE(&unit->files);
    ARRAY_FREE(&unit->scopes);
    for (size_t i = 0; i < unit->sources.count; i++)
        source_free(map_value(&unit->sources, i));
    map_free(&unit->sources);
    ARRAY_FREE(&unit->calls);
    ARRAY_FREE(&unit->columns.list);
    ARRAY_FREE(&unit->lines.list);
    ARRAY_FREE(&unit->scope_code.list);
    ARRAY_FREE(&unit->containers.list);
    dwarf_dealloc_die(unit->root);
    if (unit_is_split(unit)) {
        struct elf_file *elf = unit->entries->elf;
        dwarf_file_close(unit->entries);
        elf_file_close(elf);
    }
}

static void free_indexed(struct units *units)
{
    if (!units)
        return;
    ARRAY_EACH (unit, &units->list)
        free_unit(unit);
    ARRAY_FREE(&units->list);
    ARRAY_FREE(&units->code.list);
    ARRAY_FREE(&units->offsets.list);
    dwarf_file_close(units->file);
    free(units);
}

struct units *units_open(struct elf_file *elf, struct error *error)
{
    struct elf_file *common_elf = open_common_debug_file(elf);
    struct units *common = common_elf ? open_indexed(common_elf, NULL, error) : NULL;
    struct units *units = open_indexed(elf, common, error);
    if (!units)
        free_indexed(common);
    if (!units || !common)
        elf_file_close(common_elf);
    return units;
}

void units_close(struct units *units)
{
    struct units *common = units ? units->common : NULL;
    struct elf_file *common_elf = common ? common->file->elf : NULL;
    free_indexed(units);
    free_indexed(common);
    elf_file_close(common_elf);
}

/* Every unit that had a copy of an inline function may claim the copy that the linker kept, which
 * is the first. */
static struct dwarf_unit *first_unit(const struct units *units, const struct intervals *intervals,
                                     uint64_t point)
{
    const struct valued_interval *interval = intervals_find(intervals, point, LEAST_VALUE);
    return interval ? &units->list.items[interval->value] : NULL;
}

struct dwarf_unit *unit_at_address(const struct units *units, uint64_t address)
{
    return first_unit(units, &units->code, address);
}

struct dwarf_unit *unit_at_offset(const struct units *units, uint64_t offset)
{
    return first_unit(units, &units->offsets, offset);
}
