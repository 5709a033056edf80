#include "symbols/imports.h"

static void add_imports(const struct elf_file *file, const struct named_section *section,
                        import_list *imports)
{
    GElf_Shdr header, table_header;
    if (!gelf_getshdr(section->handle, &header) || header.sh_type != SHT_RELA)
        return;
    Elf_Scn *table = elf_getscn(file->handle, header.sh_link);
    if (!gelf_getshdr(table, &table_header) || table_header.sh_type != SHT_DYNSYM)
        return;
    bool is_for_calls = !strcmp(section->name, ".rela.plt");
    GElf_Rela use;
    for (int i = 0; gelf_getrela(elf_getdata(section->handle, NULL), i, &use); i++) {
        GElf_Sym symbol;
        if (!gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(use.r_info), &symbol) ||
            GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            continue;
        const char *name = elf_strptr(file->handle, table_header.sh_link, symbol.st_name);
        /* A program at a fixed address takes its own stub's address for the function's. */
        bool is_stub = symbol.st_shndx == SHN_UNDEF && symbol.st_value;
        if (name && *name)
            *ARRAY_PUSH(imports) = (struct import){name, use.r_offset, !is_for_calls || is_stub};
    }
}

import_list read_imports(const struct elf_file *file)
{
    import_list imports = {0};
    ARRAY_EACH (section, &file->sections)
        add_imports(file, section, &imports);
    return imports;
}
