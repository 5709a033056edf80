/* Reads the ELF structures of an object that is loaded in this process. */
#pragma once

#include "base/array.h"

#include <link.h>
#include <stdbool.h>

struct images {
    ARRAY(struct dl_phdr_info) list; /* in the order of loading */
};

/* Valid until an object is unloaded. The caller frees the list. */
struct images images_loaded(void);
/* NULL if none of them has code at the address. */
const struct dl_phdr_info *image_with_code(const struct images *images, const void *address);

struct symbol_use {
    const char *name;
    void **slot; /* where the loader puts the address */
    bool defined_there;
    bool may_be_lazy; /* the slot may be filled only at the first call */
};

/* Calls `accept` with each symbol that the object reaches through the dynamic linker, and stops
 * with true once it returns true. */
bool image_refers_to(const struct dl_phdr_info *image,
                     bool (*accept)(const struct symbol_use *reference, void *context),
                     void *context);

/* Makes a reference to the function `from` lead to another, if the system allows it. */
void image_redirect(const struct dl_phdr_info *image, const struct symbol_use *reference,
                    const void *from, void *to);

struct code_span {
    uintptr_t begin, size_bytes;
};

/* The function that this very object exports under a name; zeros if there is none. */
struct code_span image_function(const struct dl_phdr_info *image, const char *name);
/* The same for a variable; NULL if there is none. */
const void *image_variable(const struct dl_phdr_info *image, const char *name);

/* Whether it is libmpitrace, or has been linked with the static library. */
bool image_has_tracer(const struct dl_phdr_info *image);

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
