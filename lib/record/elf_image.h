/* Reads the ELF structures of an object that is loaded in this process. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Calls `accept` with each symbol that the object reaches through the dynamic linker, and stops
 * with true once it returns true. */
bool image_refers_to(const struct dl_phdr_info *image,
                     bool (*accept)(const char *name, bool defined_there, void *context),
                     void *context);

/* Whether any loaded object imports a symbol that `accept` takes. */
bool any_image_imports(bool (*accept)(const char *name));

/* How many objects dlclose has removed. While that stands, what is known of an address holds. */
uint64_t images_unloaded(void);

/* NULL if no loaded object holds the address. */
const struct link_map *image_holding(const void *address);

/* In hex, or empty. The caller frees it. */
char *image_build_id(const struct dl_phdr_info *image);

/* The executable segment that holds an address, or NULL. */
const ElfW(Phdr) * image_code_at(const struct dl_phdr_info *image, uintptr_t address);
