/* What the entries of a function say: its name and where it is declared. */
#include "symbols/symbol_names.h"
#include "symbols/units.h"

/* References followed for one name; a damaged file may have them in a circle. */
#define GREATEST_STEPS 64

struct die_reference {
    struct dwarf_unit *unit; /* NULL for no entry */
    uint64_t offset;
};

/* What an entry and those that it refers to say together. */
struct declaration {
    struct die_reference entry;
    Dwarf_Half tag;
    const char *name, *linkage_name;
    uint32_t line;
};

static struct die_reference referred_to(struct dwarf_unit *unit, Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    Dwarf_Off offset;
    if (dwarf_attr(die, name, &attribute, NULL) != DW_DLV_OK)
        return (struct die_reference){0};
    Dwarf_Half form = attribute_form(attribute);
    bool known =
        form != DW_FORM_ref_sig8 && dwarf_global_formref(attribute, &offset, NULL) == DW_DLV_OK;
    dwarf_dealloc_attribute(attribute);
    /* Link-time optimisation refers to other units, and dwz to another file. */
    const struct units *all = form == DW_FORM_GNU_ref_alt ? unit->all->common : unit->all;
    if (!known || !all)
        return (struct die_reference){0};
    return (struct die_reference){unit_is_split(unit) ? unit : unit_at_offset(all, offset), offset};
}

static struct declaration find_declaration(struct die_reference entry, int *steps)
{
    struct declaration found = {.entry = entry};
    Dwarf_Die die;
    while (entry.unit && ++*steps < GREATEST_STEPS &&
           dwarf_offdie_b(entry.unit->entries->debug, entry.offset, true, &die, NULL) ==
               DW_DLV_OK) {
        found.entry = entry;
        found.tag = die_tag(die);
        if (!found.name)
            found.name = die_text(die, DW_AT_name);
        if (!found.linkage_name)
            found.linkage_name = die_text(die, DW_AT_linkage_name);
        if (!found.line)
            found.line = die_number(die, DW_AT_decl_line);
        entry = referred_to(found.entry.unit, die, DW_AT_abstract_origin);
        if (!entry.unit)
            entry = referred_to(found.entry.unit, die, DW_AT_call_origin);
        if (!entry.unit)
            entry = referred_to(found.entry.unit, die, DW_AT_specification);
        dwarf_dealloc_die(die);
    }
    return found;
}

static char *qualified_name(struct die_reference entry, int *steps)
{
    struct declaration own = find_declaration(entry, steps);
    /* flang's symbol for the main program lacks its name. */
    if (own.linkage_name && is_mangled(own.linkage_name) &&
        !(own.name && strncmp(own.linkage_name, "_QQ", 3) == 0 && own.name[0] != '_'))
        return readable_symbol(own.linkage_name);
    if (!own.tag || (!own.name && own.tag == DW_TAG_subprogram))
        return copy_text("");

    struct dwarf_unit *unit = own.entry.unit;
    unit_read_scopes(unit);
    const struct valued_interval *around =
        intervals_find(&unit->containers, own.entry.offset, GREATEST_VALUE);
    char *outer =
        around ? qualified_name((struct die_reference){unit, around->value}, steps) : NULL;
    /* gcc names the body of an OpenMP region after the symbol of the function that holds it. */
    if (own.name && strstr(own.name, "._omp_fn."))
        return outer ? outer : readable_symbol(own.name);
    const char *name = own.name                      ? own.name
                       : own.tag == DW_TAG_namespace ? "(anonymous namespace)"
                                                     : "{unnamed type}";
    char *whole = outer && *outer ? format_text("%s::%s", outer, name) : copy_text(name);
    free(outer);
    return whole;
}

const char *scope_function(struct dwarf_unit *unit, struct code_scope *scope)
{
    int steps = 0;
    if (!scope->function)
        scope->function = qualified_name((struct die_reference){unit, scope->die_offset}, &steps);
    return scope->function;
}

uint32_t scope_heading_line(struct dwarf_unit *unit, struct code_scope *scope)
{
    if (!scope->heading_line)
        scope->heading_line =
            find_declaration((struct die_reference){unit, scope->die_offset}, &(int){0}).line;
    return scope->heading_line;
}

const char *call_entry_symbol(struct dwarf_unit *unit, const struct call_entry *call)
{
    struct declaration callee =
        find_declaration((struct die_reference){unit, call->die_offset}, &(int){0});
    return callee.linkage_name ?: callee.name;
}
