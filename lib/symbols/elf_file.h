/* An ELF file of this machine's kind: its sections, build id and symbols. Nothing in it is trusted.
 */
#ifndef MPITRACE_SYMBOLS_ELF_FILE_H
#define MPITRACE_SYMBOLS_ELF_FILE_H

#include "base/buffer.h"
#include "symbols/spans.h"

#include <link.h>
#include <sys/stat.h>

struct loaded_section {
    const char *name;
    struct cursor contents;
    char *inflated; /* NULL unless it was compressed */
};

struct elf_file {
    char *path;
    int fd;
    struct stat status;
    const char *bytes;
    ARRAY(ElfW(Shdr)) sections;
    size_t names_section;
    char *build_id;         /* in hex, or "" */
    struct spans code;      /* the executable sections */
    struct spans functions; /* values are their names' offsets in the file */
    ARRAY(struct loaded_section) loaded;
};

/* The caller closes it. Returns NULL with the reason in *error. */
struct elf_file *elf_open(const char *path, struct error *error);
/* Accepts NULL. */
void elf_close(struct elf_file *file);
/* Also true for the older compressed form of a debug section, ".zdebug_x". */
bool elf_has_section(const struct elf_file *file, const char *name);
/* The contents, decompressed, until elf_close. Empty if absent, damaged or not zlib's.
 * The name is kept, and must live as long. */
struct cursor elf_section(struct elf_file *file, const char *name);
/* The symbol of the function that holds the address, or NULL. */
const char *elf_symbol(const struct elf_file *file, uint64_t address);
/* The caller frees the result. */
char *hex_text(struct cursor bytes);

#endif
