/* An ELF file of this machine's kind, opened with libelf: its sections, build id and symbols. */
#pragma once

#include "base/names.h"
#include "symbols/intervals.h"

#include <gelf.h>
#include <sys/stat.h>

struct named_section {
    const char *name;
    Elf_Scn *handle;
    bool is_read;
    struct cursor contents;
};

struct elf_file {
    char *path;
    int fd;
    struct stat status;
    Elf *handle;
    ARRAY(struct named_section) sections; /* those that have contents in the file */
    char *build_id;                       /* in hex, or "" */
    struct intervals code;                /* the executable sections; values are their Elf_Scn */
    struct intervals functions;           /* values are the addresses of their names */
    struct names symbols;                 /* of those; empty until one is looked for */
    ARRAY(uint64_t) symbol_addresses;
};

/* The caller closes it. Returns NULL with the reason in *error. */
struct elf_file *elf_file_open(const char *path, struct error *error);
/* Accepts NULL. */
void elf_file_close(struct elf_file *file);
/* Also true for the older compressed form of a debug section, ".zdebug_x". */
bool elf_file_has_section(const struct elf_file *file, const char *name);
/* The contents, decompressed, until elf_file_close. Empty if absent or damaged. */
struct cursor elf_file_section(struct elf_file *file, const char *name);
/* The symbol of the function that holds the address, or NULL. */
const char *elf_file_symbol(const struct elf_file *file, uint64_t address);
/* The address of the function with this symbol, or 0. */
uint64_t elf_file_find_function(struct elf_file *file, const char *symbol);
/* At most `size` bytes of code, and fewer where its section ends. */
struct cursor elf_file_code(const struct elf_file *file, uint64_t address, uint64_t size);
/* The caller frees the result. */
char *hex_text(struct cursor bytes);
