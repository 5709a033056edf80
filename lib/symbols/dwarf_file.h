/* One file opened with libdwarf, and its entries' attributes. What differs between the versions of
 * libdwarf is settled here. */
#pragma once

#include "symbols/elf_file.h"

#include <dwarf.h>
#include <libdwarf.h>

#ifndef DW_LIBDWARF_VERSION_MAJOR
#define dwarf_dealloc_ranges dwarf_ranges_dealloc
#endif

struct dwarf_file {
    struct elf_file *elf;
    Dwarf_Debug debug;
    struct error complaint; /* libdwarf's latest, which may be about something optional */
    struct error *error;    /* where dwarf_file_ok reports */
};

/* The caller closes it before `elf`. Returns NULL with the reason in *error, which must outlive it.
 */
struct dwarf_file *dwarf_file_open(struct elf_file *elf, struct error *error);
/* Accepts NULL. */
void dwarf_file_close(struct dwarf_file *file);
/* Whether a call of libdwarf gave DW_DLV_OK. DW_DLV_ERROR is reported as damage to the file. */
bool dwarf_file_ok(struct dwarf_file *file, int result);
/* The first entry of each unit in turn, then NULL. *split_id pairs a skeleton with its .dwo. */
Dwarf_Die dwarf_file_next_unit(struct dwarf_file *file, uint64_t *split_id);

/* These give 0 or NULL for an attribute that is absent. A text lives as long as its file. */
uint64_t die_number(Dwarf_Die die, Dwarf_Half name);
const char *die_text(Dwarf_Die die, Dwarf_Half name);
uint64_t die_offset(Dwarf_Die die);
Dwarf_Half die_tag(Dwarf_Die die);
Dwarf_Half attribute_form(Dwarf_Attribute attribute);
uint64_t attribute_number(Dwarf_Attribute attribute);
