/* A unit's line table. */
#include "symbols/default_file.h"
#include "symbols/paths.h"
#include "symbols/units.h"

/* NULL for an index that the table lacks. */
static const char *listed_folder(Dwarf_Line_Context table, Dwarf_Signed index)
{
    const char *name;
    return dwarf_srclines_include_dir_data(table, index, &name, NULL) == DW_DLV_OK ? name : NULL;
}

static void read_files(struct dwarf_unit *unit, Dwarf_Line_Context table, unsigned version)
{
    /* DWARF 5 lists the compiler's folder as number 0, but libdwarf 20210528 counts from 1. */
    int shift = version >= 5 && !listed_folder(table, 0);
    const char *compiled_in = die_text(unit->root, DW_AT_comp_dir);
    const char *first_folder = version >= 5 ? listed_folder(table, shift) : NULL;
    if (!compiled_in || (first_folder && *first_folder == '/'))
        compiled_in = first_folder ? first_folder : "";

    Dwarf_Signed first = 0, count, end = 0;
    dwarf_file_ok(unit->all->file, dwarf_srclines_files_indexes(table, &first, &count, &end, NULL));
    for (Dwarf_Signed number = 0; number < end; number++) {
        char **path = ARRAY_PUSH(&unit->files);
        const char *name;
        Dwarf_Unsigned folder_index, time, size;
        if (number < first || dwarf_srclines_files_data_b(table, number, &name, &folder_index,
                                                          &time, &size, NULL, NULL) != DW_DLV_OK)
            continue;
        const char *listed = folder_index ? listed_folder(table, folder_index + shift) : "";
        if (!listed)
            continue;
        SCOPED char *folder = join_paths(compiled_in, listed);
        *path = join_paths(folder, name);
    }
}

static bool *find_rows_in_default_file(struct dwarf_unit *unit, size_t row_count)
{
    return rows_in_default_file(elf_file_section(unit->all->file->elf, ".debug_line"),
                                die_number(unit->root, DW_AT_stmt_list), row_count);
}

static void read_rows(struct dwarf_unit *unit, Dwarf_Line_Context table, unsigned version)
{
    Dwarf_Line *rows;
    Dwarf_Signed count;
    if (!dwarf_file_ok(unit->all->file,
                       dwarf_srclines_from_linecontext(table, &rows, &count, NULL)))
        return;
    bool *in_default_file = NULL, in_sequence = false, linked = false;
    uint64_t begin = 0, value = 0;
    Dwarf_Unsigned column = 0;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr address = 0;
        Dwarf_Unsigned file = 0, line = 0;
        Dwarf_Bool ends_sequence = false;
        dwarf_lineaddr(rows[i], &address, NULL);
        dwarf_line_srcfileno(rows[i], &file, NULL);
        dwarf_lineno(rows[i], &line, NULL);
        dwarf_lineendsequence(rows[i], &ends_sequence, NULL);
        if (file == 0 && version >= 5) {
            if (!in_default_file)
                in_default_file = find_rows_in_default_file(unit, count);
            file = in_default_file[i];
        }
        if (!in_sequence)
            linked = unit_is_linked(unit, address);
        else if (linked)
            intervals_add(&unit->lines, begin, address, value);
        if (in_sequence && linked && unit->is_gfortran)
            intervals_add(&unit->columns, begin, address, column);
        dwarf_lineoff_b(rows[i], &column, NULL);
        in_sequence = !ends_sequence;
        begin = address;
        value = line_value(file, line);
    }
    free(in_default_file);
    intervals_index(&unit->lines);
    intervals_index(&unit->columns);
}

void unit_read_lines(struct dwarf_unit *unit)
{
    if (unit->has_lines)
        return;
    unit->has_lines = true;
    unit_read_scopes(unit);
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context table;
    if (!dwarf_file_ok(unit->all->file,
                       dwarf_srclines_b(unit->root, &version, &table_count, &table, NULL)))
        return;
    read_files(unit, table, version);
    read_rows(unit, table, version);
    dwarf_srclines_dealloc_b(table);
}

bool unit_may_use_file(const struct dwarf_unit *unit, const char *name)
{
    struct dwarf_file *file = unit->all->file;
    char **paths;
    Dwarf_Signed count;
    int result = dwarf_srcfiles(unit->root, &paths, &count, NULL);
    if (result != DW_DLV_OK)
        return result == DW_DLV_ERROR;
    bool found = false;
    for (Dwarf_Signed i = 0; i < count; i++) {
        found |= strcmp(basename(paths[i]), name) == 0;
        dwarf_dealloc(file->debug, paths[i], DW_DLA_STRING);
    }
    dwarf_dealloc(file->debug, paths, DW_DLA_LIST);
    return found;
}

const char *unit_file(const struct dwarf_unit *unit, uint32_t number)
{
    return number < unit->files.count ? unit->files.items[number] : NULL;
}
