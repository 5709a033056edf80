#include "record/elf_image.h"

#include "base/memory.h"
#include "sites/elf_notes.h"

#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static_assert(sizeof(void *) == 8, "only 64-bit ELF is read");

/* Marks the object that the tracer is in, which after a static link is the program. */
#define TRACER_NOTE_OWNER "mpitrace"
enum { TRACER_NOTE_TYPE = 1 };
__attribute__((used, section(".note.mpitrace"), aligned(4))) static const struct {
    ElfW(Nhdr) header;
    char owner[12];
} tracer_note = {{sizeof TRACER_NOTE_OWNER, 0, TRACER_NOTE_TYPE}, TRACER_NOTE_OWNER};

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *image)
{
    for (int i = 0; i < image->dlpi_phnum; i++)
        if (image->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(image->dlpi_addr + image->dlpi_phdr[i].p_vaddr);
    return NULL;
}

static uintptr_t dynamic_value(const ElfW(Dyn) * entry, int tag)
{
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc relocates these entries in place, unless the section is read-only, as the vDSO's is. */
static const void *dynamic_address(const struct dl_phdr_info *image, int tag)
{
    uintptr_t value = dynamic_value(dynamic_section(image), tag);
    return (const void *)(value && value < image->dlpi_addr ? value + image->dlpi_addr : value);
}

bool image_refers_to(const struct dl_phdr_info *image,
                     bool (*accept)(const struct symbol_use *reference, void *context),
                     void *context)
{
    static const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = dynamic_address(image, DT_SYMTAB);
    const char *strings = dynamic_address(image, DT_STRTAB);
    for (size_t table = 0; symbols && strings && table < COUNT_OF(tables); table++) {
        const ElfW(Rela) *relocations = dynamic_address(image, tables[table][0]);
        size_t count =
            dynamic_value(dynamic_section(image), tables[table][1]) / sizeof *relocations;
        for (size_t i = 0; relocations && i < count; i++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
            struct symbol_use reference = {
                .name = strings + symbol->st_name,
                .defined_there = symbol->st_shndx != SHN_UNDEF,
                .may_be_lazy = tables[table][0] == DT_JMPREL,
                .slot = (void **)(image->dlpi_addr + relocations[i].r_offset)};
            if (symbol->st_name && accept(&reference, context))
                return true;
        }
    }
    return false;
}

static const ElfW(Phdr) *
    segment_at(const struct dl_phdr_info *image, uintptr_t address, unsigned flags)
{
    for (const ElfW(Phdr) *segment = image->dlpi_phdr;
         segment < image->dlpi_phdr + image->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) &&
            address - (image->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return segment;
    return NULL;
}

/* The loader makes these pages read-only once it has filled them, but for an incomplete last one.
 */
static bool is_sealed(const struct dl_phdr_info *image, uintptr_t page, uintptr_t page_bytes)
{
    for (const ElfW(Phdr) *segment = image->dlpi_phdr;
         segment < image->dlpi_phdr + image->dlpi_phnum; segment++) {
        uintptr_t begin = image->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && page + page_bytes > begin &&
            page + page_bytes <= begin + segment->p_memsz)
            return true;
    }
    return false;
}

void image_redirect(const struct dl_phdr_info *image, const struct symbol_use *reference,
                    const void *from, void *to)
{
    uintptr_t slot = (uintptr_t)reference->slot, page_bytes = sysconf(_SC_PAGESIZE),
              page = slot & -page_bytes;
    if (slot % sizeof to || !segment_at(image, slot, PF_W) ||
        (!reference->may_be_lazy && *reference->slot != from))
        return;
    bool sealed = is_sealed(image, page, page_bytes);
    if (sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(reference->slot, to, __ATOMIC_RELAXED);
    if (sealed)
        mprotect((void *)page, page_bytes, PROT_READ);
}

/* The indexes of the symbols among which a name may be, from *first up to but without the result.
 */
static uint32_t candidates(const struct dl_phdr_info *image, const char *name, uint32_t *first)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = dynamic_address(image, DT_GNU_HASH);
    const uint32_t *old_table = dynamic_address(image, DT_HASH);
    *first = 0;
    if (!table || !table->bucket_count)
        return old_table ? old_table[1] : 0;
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words),
                   *chains = buckets + table->bucket_count;
    uint32_t end = *first = buckets[hash % table->bucket_count];
    while (end && !(chains[end++ - table->first_symbol] & 1))
        continue;
    return end;
}

static struct code_span exported(const struct dl_phdr_info *image, const char *name, unsigned type)
{
    const ElfW(Sym) *symbols = dynamic_address(image, DT_SYMTAB);
    const char *strings = dynamic_address(image, DT_STRTAB);
    for (uint32_t i, end = candidates(image, name, &i); i < end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == type &&
            !strcmp(strings + symbols[i].st_name, name))
            return (struct code_span){image->dlpi_addr + symbols[i].st_value, symbols[i].st_size};
    return (struct code_span){0};
}

struct code_span image_function(const struct dl_phdr_info *image, const char *name)
{
    return exported(image, name, STT_FUNC);
}

const void *image_variable(const struct dl_phdr_info *image, const char *name)
{
    return (const void *)exported(image, name, STT_OBJECT).begin;
}

static bool is_accepted_import(const struct symbol_use *reference, void *context)
{
    bool (**accept)(const char *) = context;
    return !reference->defined_there && (*accept)(reference->name);
}

static int imports(struct dl_phdr_info *image, size_t size, void *accept)
{
    (void)size;
    return image_refers_to(image, is_accepted_import, accept);
}

bool any_image_imports(bool (*accept)(const char *name))
{
    return dl_iterate_phdr(imports, &accept);
}

static int read_unloads(struct dl_phdr_info *image, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = image->dlpi_subs;
    return 1;
}

uint64_t images_unloaded(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}

const struct link_map *image_holding(const void *address)
{
    Dl_info info;
    struct link_map *image = NULL;
    dladdr1(address, &info, (void **)&image, RTLD_DL_LINKMAP);
    return image;
}

/* The note's contents, or NULL. */
static struct cursor find_note(const struct dl_phdr_info *image, const char *owner, uint32_t type)
{
    struct cursor note = {0};
    for (const ElfW(Phdr) *segment = image->dlpi_phdr;
         !note.next && segment < image->dlpi_phdr + image->dlpi_phnum; segment++)
        note = find_elf_note(segment, (const char *)(image->dlpi_addr + segment->p_vaddr), owner,
                             type);
    return note;
}

char *image_build_id(const struct dl_phdr_info *image)
{
    return format_build_id(find_note(image, "GNU", NT_GNU_BUILD_ID));
}

bool image_has_tracer(const struct dl_phdr_info *image)
{
    return find_note(image, tracer_note.owner, TRACER_NOTE_TYPE).next;
}

const ElfW(Phdr) * image_code_at(const struct dl_phdr_info *image, uintptr_t address)
{
    return segment_at(image, address, PF_X);
}

static int add_image(struct dl_phdr_info *image, size_t size, void *images)
{
    (void)size;
    *ARRAY_PUSH(&((struct images *)images)->list) = *image;
    return 0;
}

struct images images_loaded(void)
{
    struct images images = {0};
    dl_iterate_phdr(add_image, &images);
    return images;
}

const struct dl_phdr_info *image_with_code(const struct images *images, const void *address)
{
    ARRAY_EACH (image, &images->list)
        if (image_code_at(image, (uintptr_t)address))
            return image;
    return NULL;
}
