/* The addresses of an entry's code. Bases and address indexes are applied here, through the unit's
 * root, because the entries of a .dwo file have their addresses in the program. */
#include "symbols/dwarf_fields.h"
#include "symbols/units.h"

struct range_collector {
    const struct dwarf_unit *unit;
    struct intervals *intervals;
    uint64_t value;
};

bool unit_is_linked(const struct dwarf_unit *unit, uint64_t address)
{
    return intervals_find(&unit->all->file->elf->code, address, LEAST_VALUE);
}

static void collect(const struct range_collector *into, uint64_t begin, uint64_t end)
{
    if (unit_is_linked(into->unit, begin))
        intervals_add(into->intervals, begin, end, into->value);
}

static uint64_t indexed_address(const struct dwarf_unit *unit, uint64_t index)
{
    Dwarf_Addr address = 0;
    dwarf_file_ok(unit->all->file,
                  dwarf_debug_addr_index_to_addr(unit->root, index, &address, NULL));
    return address;
}

/* An attribute that is not an address counts from `base`. */
static uint64_t die_address(const struct dwarf_unit *unit, Dwarf_Die die, Dwarf_Half name,
                            uint64_t base)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr(die, name, &attribute, NULL) != DW_DLV_OK)
        return 0;
    Dwarf_Half form = attribute_form(attribute);
    Dwarf_Unsigned address = 0, index;
    if (form == DW_FORM_addr)
        dwarf_formaddr(attribute, &address, NULL);
    else if (!dwarf_addr_form_is_indexed(form))
        address = base + attribute_number(attribute);
    else if (dwarf_get_debug_addr_index(attribute, &index, NULL) == DW_DLV_OK)
        address = indexed_address(unit, index);
    dwarf_dealloc_attribute(attribute);
    return address;
}

static void collect_dwarf4_list(const struct range_collector *into, bool split, uint64_t offset)
{
    const struct dwarf_unit *unit = into->unit;
    struct dwarf_file *file = unit->all->file;
    if (split)
        offset += die_number(unit->root, DW_AT_GNU_ranges_base);
    Dwarf_Ranges *list;
    Dwarf_Signed count;
    Dwarf_Unsigned real_offset, size;
    if (!dwarf_file_ok(file, dwarf_get_ranges_b(file->debug, offset, NULL, &real_offset, &list,
                                                &count, &size, NULL)))
        return;
    uint64_t base = unit->base_address;
    for (const Dwarf_Ranges *range = list; range < list + count; range++)
        if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = range->dwr_addr2;
        else if (range->dwr_type == DW_RANGES_ENTRY)
            collect(into, base + range->dwr_addr1, base + range->dwr_addr2);
    dwarf_dealloc_ranges(file->debug, list, count);
}

static struct cursor find_dwarf5_list(const struct dwarf_unit *unit, bool split,
                                      Dwarf_Attribute attribute)
{
    struct cursor list = split ? elf_file_section(unit->entries->elf, ".debug_rnglists.dwo")
                               : elf_file_section(unit->all->file->elf, ".debug_rnglists");
    uint64_t offset = attribute_number(attribute);
    if (attribute_form(attribute) == DW_FORM_rnglistx) {
        bool wide = unit->offset_size == 8;
        uint64_t header_size = wide ? 20 : 12;
        skip(&list, split ? header_size : die_number(unit->root, DW_AT_rnglists_base));
        struct cursor offsets = list;
        skip(&offsets, offset * unit->offset_size);
        offset = take_word(&offsets, wide);
        list = offsets.failed ? offsets : list;
    }
    skip(&list, offset);
    return list;
}

static uint64_t take_address(const struct dwarf_unit *unit, struct cursor *list, bool indexed)
{
    return indexed ? indexed_address(unit, cursor_number(list))
                   : take_word(list, sizeof(void *) == 8);
}

/* On the lists of a .dwo file, libdwarf 20210528 fails and 2.1 crashes. */
static void collect_dwarf5_list(const struct range_collector *into, struct cursor list)
{
    const struct dwarf_unit *unit = into->unit;
    uint64_t base = unit->base_address;
    for (uint8_t kind; (kind = take_byte(&list)) != DW_RLE_end_of_list;) {
        bool indexed = kind <= DW_RLE_startx_length;
        uint64_t first =
            kind == DW_RLE_offset_pair ? cursor_number(&list) : take_address(unit, &list, indexed);
        switch (kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = first;
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            collect(into, first, take_address(unit, &list, indexed));
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            collect(into, first, first + cursor_number(&list));
            break;
        case DW_RLE_offset_pair: {
            uint64_t second = cursor_number(&list);
            if (unit_is_linked(unit, base))
                collect(into, base + first, base + second);
            break;
        }
        default:
            cursor_fail(&list);
        }
    }
    if (list.failed)
        fail(unit->entries->error, "cannot read the address ranges in %s",
             unit->entries->elf->path);
}

bool unit_add_code(const struct dwarf_unit *unit, Dwarf_Die die, struct intervals *intervals,
                   uint64_t value)
{
    struct range_collector into = {.unit = unit, .intervals = intervals, .value = value};
    size_t count_before = intervals->list.count;
    Dwarf_Attribute list;
    if (dwarf_attr(die, DW_AT_ranges, &list, NULL) == DW_DLV_OK) {
        bool split = die != unit->root && unit_is_split(unit);
        if (unit->version < 5)
            collect_dwarf4_list(&into, split, attribute_number(list));
        else
            collect_dwarf5_list(&into, find_dwarf5_list(unit, split, list));
        dwarf_dealloc_attribute(list);
    } else {
        uint64_t begin = die_address(unit, die, DW_AT_low_pc, 0);
        if (begin)
            collect(&into, begin, die_address(unit, die, DW_AT_high_pc, begin));
    }
    return intervals->list.count > count_before;
}
