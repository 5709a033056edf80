#include "symbols/dwarf_file.h"

#ifndef DW_LIBDWARF_VERSION_MAJOR
#define dwarf_init_b(fd, ...) dwarf_init_b(fd, DW_DLC_READ, __VA_ARGS__)
#define dwarf_finish(debug) dwarf_finish(debug, NULL)
#endif

/* Calls pass no Dwarf_Error, so libdwarf comes here before it returns DW_DLV_ERROR. */
static void keep_complaint(Dwarf_Error complaint, Dwarf_Ptr context)
{
    struct dwarf_file *file = context;
    file->complaint.text[0] = '\0';
    fail(&file->complaint, "%s", dwarf_errmsg(complaint));
}

bool dwarf_file_ok(struct dwarf_file *file, int result)
{
    if (result == DW_DLV_ERROR)
        fail(file->error, "cannot read the debug information in %s: %s", file->elf->path,
             file->complaint.text);
    return result == DW_DLV_OK;
}

struct dwarf_file *dwarf_file_open(struct elf_file *elf, struct error *error)
{
    struct dwarf_file *file = allocate(1, sizeof *file);
    *file = (struct dwarf_file){.elf = elf, .error = error};
    /* Else libdwarf keeps every allocation in a search tree, to free it at the end. */
    dwarf_set_de_alloc_flag(false);
    Dwarf_Error complaint = NULL;
    int result =
        dwarf_init_b(elf->fd, DW_GROUPNUMBER_ANY, keep_complaint, file, &file->debug, &complaint);
    if (result == DW_DLV_OK)
        return file;
    keep_complaint(complaint, file);
    dwarf_file_ok(file, DW_DLV_ERROR);
    free(file);
    return NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (file)
        dwarf_finish(file->debug);
    free(file);
}

Dwarf_Die dwarf_file_next_unit(struct dwarf_file *file, uint64_t *split_id)
{
    Dwarf_Unsigned size, type_offset, next;
    Dwarf_Half version, address_size, offset_size, extension_size, type;
    Dwarf_Off abbreviations;
    Dwarf_Sig8 signature = {0};
    Dwarf_Die root;
    if (!dwarf_file_ok(file,
                       dwarf_next_cu_header_d(file->debug, true, &size, &version, &abbreviations,
                                              &address_size, &offset_size, &extension_size,
                                              &signature, &type_offset, &next, &type, NULL)) ||
        !dwarf_file_ok(file, dwarf_siblingof_b(file->debug, NULL, true, &root, NULL)))
        return NULL;
    memcpy(split_id, &signature, sizeof *split_id);
    if (version < 5)
        *split_id = die_number(root, DW_AT_GNU_dwo_id);
    return root;
}

Dwarf_Half attribute_form(Dwarf_Attribute attribute)
{
    Dwarf_Half form = 0;
    dwarf_whatform(attribute, &form, NULL);
    return form;
}

uint64_t attribute_number(Dwarf_Attribute attribute)
{
    Dwarf_Unsigned number = 0;
    switch (attribute_form(attribute)) {
    case DW_FORM_implicit_const: /* gcc's form for inlined calls; libdwarf 20210528 has it signed */
        dwarf_formsdata(attribute, (Dwarf_Signed *)&number, NULL);
        break;
    case DW_FORM_sec_offset:
        dwarf_global_formref(attribute, &number, NULL);
        break;
    default:
        dwarf_formudata(attribute, &number, NULL);
    }
    return number;
}

uint64_t die_number(Dwarf_Die die, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr(die, name, &attribute, NULL) != DW_DLV_OK)
        return 0;
    uint64_t number = attribute_number(attribute);
    dwarf_dealloc_attribute(attribute);
    return number;
}

const char *die_text(Dwarf_Die die, Dwarf_Half name)
{
    char *text;
    return dwarf_die_text(die, name, &text, NULL) == DW_DLV_OK ? text : NULL;
}

uint64_t die_offset(Dwarf_Die die)
{
    Dwarf_Off offset = 0;
    dwarf_dieoffset(die, &offset, NULL);
    return offset;
}

Dwarf_Half die_tag(Dwarf_Die die)
{
    Dwarf_Half tag = 0;
    dwarf_tag(die, &tag, NULL);
    return tag;
}
