#include "symbols/elf_file.h"

#include "symbols/fields.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#define OWN_CLASS (__ELF_NATIVE_CLASS == 64 ? ELFCLASS64 : ELFCLASS32)
#define OWN_BYTE_ORDER (__BYTE_ORDER == __LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)
#define ZLIB_GREATEST_RATIO 1032

static struct cursor part(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    uint64_t file_size = file->status.st_size;
    if (offset > file_size || size > file_size - offset)
        return (struct cursor){.failed = true};
    return cursor_on(file->bytes + offset, size);
}

static struct cursor contents(const struct elf_file *file, const ElfW(Shdr) * section)
{
    return part(file, section->sh_offset, section->sh_type == SHT_NOBITS ? 0 : section->sh_size);
}

/* A string table's entry, or NULL. */
static const char *table_text(const struct elf_file *file, size_t section, size_t offset)
{
    if (section >= file->sections.count)
        return NULL;
    struct cursor table = contents(file, &file->sections.items[section]);
    return table.next && offset < table.left && !table.next[table.left - 1] ? table.next + offset
                                                                            : NULL;
}

char *hex_text(struct cursor bytes)
{
    char *text = allocate(bytes.left + 1, 2);
    for (size_t i = 0; i < bytes.left; i++)
        snprintf(text + 2 * i, 3, "%02x", (unsigned char)bytes.next[i]);
    return text;
}

static void look_for_build_id(struct elf_file *file, struct cursor notes, uint64_t alignment)
{
    uint64_t mask = alignment == 8 ? 7 : 3;
    ElfW(Nhdr) note;
    for (uint64_t at = 0; !file->build_id && at + sizeof note <= notes.left;) {
        memcpy(&note, notes.next + at, sizeof note);
        uint64_t name = at + sizeof note, value = (name + note.n_namesz + mask) & ~mask;
        if (value + note.n_descsz > notes.left)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes.next + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            file->build_id = hex_text(cursor_on(notes.next + value, note.n_descsz));
        at = (value + note.n_descsz + mask) & ~mask;
    }
}

/* A debug file may have its notes only as sections, and a stripped program only as segments. */
static void read_build_id(struct elf_file *file, const ElfW(Ehdr) * header)
{
    ARRAY_EACH (section, &file->sections)
        if (section->sh_type == SHT_NOTE)
            look_for_build_id(file, contents(file, section), section->sh_addralign);
    ElfW(Phdr) segment;
    for (struct cursor all = part(file, header->e_phoff, header->e_phnum * sizeof segment);
         all.left;) {
        cursor_read(&all, &segment, sizeof segment);
        if (segment.p_type == PT_NOTE)
            look_for_build_id(file, part(file, segment.p_offset, segment.p_filesz),
                              segment.p_align);
    }
    if (!file->build_id)
        file->build_id = copy_text("");
}

static bool read_sections(struct elf_file *file, const ElfW(Ehdr) * header)
{
    if (!header->e_shoff)
        return true;
    /* Numbers too large for the header are kept in the first section. */
    ElfW(Shdr) first;
    struct cursor all = part(file, header->e_shoff, sizeof first);
    cursor_read(&all, &first, sizeof first);
    uint32_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    file->names_section = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    for (all = part(file, header->e_shoff, count * sizeof first); all.left;)
        cursor_read(&all, ARRAY_PUSH(&file->sections), sizeof first);
    return !all.failed;
}

static void add_functions(struct elf_file *file, const ElfW(Shdr) * table)
{
    ElfW(Sym) symbol;
    for (struct cursor all = contents(file, table); all.left >= sizeof symbol;) {
        cursor_read(&all, &symbol, sizeof symbol);
        int type = ELF64_ST_TYPE(symbol.st_info);
        const char *name = table_text(file, table->sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC))
            spans_add(&file->functions, symbol.st_value, symbol.st_value + symbol.st_size,
                      name - file->bytes);
    }
}

static bool load(struct elf_file *file, struct error *error)
{
    if (file->fd < 0 || fstat(file->fd, &file->status) != 0)
        return fail(error, "cannot read %s: %m", file->path);
    ElfW(Ehdr) header;
    if (pread(file->fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != OWN_CLASS ||
        header.e_ident[EI_DATA] != OWN_BYTE_ORDER)
        return fail(error, "%s is not a program or library for this machine", file->path);
    void *bytes = mmap(NULL, file->status.st_size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (bytes == MAP_FAILED)
        return fail(error, "cannot read %s: %m", file->path);
    file->bytes = bytes;
    if (!read_sections(file, &header))
        return fail(error, "%s is cut short or damaged", file->path);
    read_build_id(file, &header);
    ARRAY_EACH (section, &file->sections) {
        if (section->sh_flags & SHF_EXECINSTR)
            spans_add(&file->code, section->sh_addr, section->sh_addr + section->sh_size, 0);
        if (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM)
            add_functions(file, section);
    }
    spans_index(&file->code);
    spans_index(&file->functions);
    return true;
}

struct elf_file *elf_open(const char *path, struct error *error)
{
    struct elf_file *file = allocate(1, sizeof *file);
    file->path = copy_text(path);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (load(file, error))
        return file;
    elf_close(file);
    return NULL;
}

void elf_close(struct elf_file *file)
{
    if (!file)
        return;
    if (file->bytes)
        munmap((void *)file->bytes, file->status.st_size);
    if (file->fd >= 0)
        close(file->fd);
    ARRAY_EACH (section, &file->loaded)
        free(section->inflated);
    ARRAY_FREE(&file->loaded);
    ARRAY_FREE(&file->sections);
    ARRAY_FREE(&file->code.list);
    ARRAY_FREE(&file->functions.list);
    free(file->build_id);
    free(file->path);
    free(file);
}

static const ElfW(Shdr) * find_section(const struct elf_file *file, const char *name, bool *zdebug)
{
    ARRAY_EACH (section, &file->sections) {
        const char *own = table_text(file, file->names_section, section->sh_name);
        if (!own || section->sh_type == SHT_NOBITS)
            continue;
        *zdebug = strncmp(own, ".z", 2) == 0 && strcmp(own + 2, name + 1) == 0;
        if (*zdebug || strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

bool elf_has_section(const struct elf_file *file, const char *name)
{
    bool zdebug;
    return find_section(file, name, &zdebug);
}

static void inflate_section(struct loaded_section *section, uLongf size)
{
    struct cursor packed = section->contents;
    section->contents = (struct cursor){0};
    if (size / ZLIB_GREATEST_RATIO > packed.left)
        return;
    section->inflated = allocate(size, 1);
    if (uncompress((Bytef *)section->inflated, &size, (const Bytef *)packed.next, packed.left) ==
        Z_OK)
        section->contents = cursor_on(section->inflated, size);
}

static void load_section(const struct elf_file *file, struct loaded_section *loaded)
{
    bool zdebug;
    const ElfW(Shdr) *section = find_section(file, loaded->name, &zdebug);
    if (!section)
        return;
    loaded->contents = contents(file, section);
    if (zdebug) {
        skip(&loaded->contents, strlen("ZLIB"));
        inflate_section(loaded, be64toh(take_word(&loaded->contents, true)));
    } else if (section->sh_flags & SHF_COMPRESSED) {
        ElfW(Chdr) header;
        cursor_read(&loaded->contents, &header, sizeof header);
        inflate_section(loaded, header.ch_size);
    }
}

struct cursor elf_section(struct elf_file *file, const char *name)
{
    ARRAY_EACH (loaded, &file->loaded)
        if (strcmp(loaded->name, name) == 0)
            return loaded->contents;
    struct loaded_section *loaded = ARRAY_PUSH(&file->loaded);
    loaded->name = name;
    load_section(file, loaded);
    return loaded->contents;
}

const char *elf_symbol(const struct elf_file *file, uint64_t address)
{
    const struct span *span = spans_find(&file->functions, address, LEAST_VALUE);
    return span ? file->bytes + span->value : NULL;
}
