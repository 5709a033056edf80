/* The functions of other files that a file refers to. */
#pragma once

#include "symbols/elf_file.h"

struct import {
    const char *symbol;
    uint64_t slot;         /* where the loader puts its address */
    bool is_address_taken; /* it is not only called */
};

typedef ARRAY(struct import) import_list;

/* The caller frees the list. Its texts last as long as the file. */
import_list read_imports(const struct elf_file *file);
