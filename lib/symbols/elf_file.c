#include "symbols/elf_file.h"

#include "symbols/zstd_sections.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define OWN_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)
#define OWN_BYTE_ORDER (__BYTE_ORDER == __LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

char *hex_text(struct cursor bytes)
{
    char *text = allocate(bytes.left + 1, 2);
    for (size_t i = 0; i < bytes.left; i++)
        snprintf(text + 2 * i, 3, "%02x", (unsigned char)bytes.next[i]);
    return text;
}

static void look_for_build_id(struct elf_file *file, Elf_Data *data)
{
    GElf_Nhdr header;
    for (size_t at = 0, name, value;
         data && !file->build_id && (at = gelf_getnote(data, at, &header, &name, &value));) {
        const char *bytes = data->d_buf;
        if (header.n_type == NT_GNU_BUILD_ID && header.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            file->build_id = hex_text(cursor_on(bytes + value, header.n_descsz));
    }
}

static void add_functions(struct elf_file *file, Elf_Data *table, size_t names_section)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(file->handle, names_section, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
            intervals_add(&file->functions, symbol.st_value, symbol.st_value + symbol.st_size,
                          (uintptr_t)name);
    }
}

static void read_sections(struct elf_file *file)
{
    size_t names_section = SHN_UNDEF;
    elf_getshdrstrndx(file->handle, &names_section);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->handle, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(file->handle, names_section, header.sh_name);
        if (name && header.sh_type != SHT_NOBITS)
            *ARRAY_PUSH(&file->sections) = (struct named_section){.name = name, .handle = section};
        if (header.sh_flags & SHF_EXECINSTR)
            intervals_add(&file->code, header.sh_addr, header.sh_addr + header.sh_size,
                          (uintptr_t)section);
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            add_functions(file, elf_getdata(section, NULL), header.sh_link);
        if (header.sh_type == SHT_NOTE)
            look_for_build_id(file, elf_getdata(section, NULL));
    }
    intervals_index(&file->code);
    intervals_index(&file->functions);
}

/* A debug file may have its build id only in a section, and a stripped program only in a segment.
 */
static void read_segments(struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->handle, i, &segment); i++)
        if (segment.p_type == PT_NOTE)
            look_for_build_id(file, elf_getdata_rawchunk(
                                        file->handle, (int64_t)segment.p_offset, segment.p_filesz,
                                        segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
}

static bool switch_to_plain_copy(struct elf_file *file, struct error *error)
{
    int fd = copy_without_zstd(file->handle, file->path, error);
    if (fd < 0)
        return false;
    elf_end(file->handle);
    close(file->fd);
    file->fd = fd;
    file->handle = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    return true;
}

static bool read_headers(struct elf_file *file, struct error *error)
{
    if (file->fd < 0 || fstat(file->fd, &file->status) != 0)
        return fail(error, "cannot read %s: %m", file->path);
    elf_version(EV_CURRENT);
    file->handle = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
    if (!file->handle && S_ISREG(file->status.st_mode))
        return fail(error, "%s is cut short or damaged", file->path);
    GElf_Ehdr header;
    if (!gelf_getehdr(file->handle, &header) || header.e_ident[EI_CLASS] != OWN_CLASS ||
        header.e_ident[EI_DATA] != OWN_BYTE_ORDER)
        return fail(error, "%s is not a program or library for this machine", file->path);
    /* libelf gives no sections, and no error, if their table lies past the end of the file. */
    size_t section_count;
    if (elf_getshdrnum(file->handle, &section_count) != 0 || (header.e_shoff && !section_count))
        return fail(error, "%s is cut short or damaged", file->path);
    if (has_zstd_sections(file->handle) && !switch_to_plain_copy(file, error))
        return false;
    read_sections(file);
    read_segments(file);
    if (!file->build_id)
        file->build_id = copy_text("");
    return true;
}

struct elf_file *elf_file_open(const char *path, struct error *error)
{
    struct elf_file *file = allocate(1, sizeof *file);
    file->path = copy_text(path);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (read_headers(file, error))
        return file;
    elf_file_close(file);
    return NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->handle);
    if (file->fd >= 0)
        close(file->fd);
    ARRAY_FREE(&file->sections);
    ARRAY_FREE(&file->code.list);
    ARRAY_FREE(&file->functions.list);
    names_free(&file->symbols);
    ARRAY_FREE(&file->symbol_addresses);
    free(file->build_id);
    free(file->path);
    free(file);
}

static struct named_section *find_section(const struct elf_file *file, const char *name)
{
    ARRAY_EACH (section, &file->sections)
        if (strcmp(section->name, name) == 0 ||
            (strncmp(section->name, ".z", 2) == 0 && strcmp(section->name + 2, name + 1) == 0))
            return section;
    return NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
    return find_section(file, name);
}

static struct cursor decompressed(Elf_Scn *section, bool is_zdebug)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || (is_zdebug && elf_compress_gnu(section, 0, 0) < 0) ||
        (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0))
        return (struct cursor){0};
    const Elf_Data *data = elf_getdata(section, NULL);
    return data ? cursor_on(data->d_buf, data->d_size) : (struct cursor){0};
}

struct cursor elf_file_section(struct elf_file *file, const char *name)
{
    struct named_section *section = find_section(file, name);
    if (!section)
        return (struct cursor){0};
    if (!section->is_read)
        section->contents = decompressed(section->handle, strcmp(section->name, name) != 0);
    section->is_read = true;
    return section->contents;
}

const char *elf_file_symbol(const struct elf_file *file, uint64_t address)
{
    const struct valued_interval *interval = intervals_find(&file->functions, address, LEAST_VALUE);
    return interval ? (const char *)(uintptr_t)interval->value : NULL;
}

uint64_t elf_file_find_function(struct elf_file *file, const char *symbol)
{
    if (!file->symbols.list.count)
        ARRAY_EACH (function, &file->functions.list)
            if (names_add_text(&file->symbols, (const char *)(uintptr_t)function->value) ==
                file->symbol_addresses.count)
                *ARRAY_PUSH(&file->symbol_addresses) = function->begin;
    uint32_t index = names_find(&file->symbols, symbol, strlen(symbol));
    return index == NAMES_NONE ? 0 : file->symbol_addresses.items[index];
}

struct cursor elf_file_code(const struct elf_file *file, uint64_t address, uint64_t size)
{
    const struct valued_interval *section = intervals_find(&file->code, address, LEAST_VALUE);
    const Elf_Data *data = section ? elf_getdata((Elf_Scn *)(uintptr_t)section->value, NULL) : NULL;
    if (!data || !data->d_buf || address - section->begin >= data->d_size)
        return (struct cursor){0};
    uint64_t offset = address - section->begin;
    LOWER(size, data->d_size - offset);
    return cursor_on((const char *)data->d_buf + offset, size);
}
