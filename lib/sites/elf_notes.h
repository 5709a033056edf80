/* The notes in an ELF segment, whether it is loaded or was read from its file. */
#pragma once

#include "base/buffer.h"

#include <link.h>

/* The contents of a note, given the segment's bytes. `next` is NULL if it has no such note. */
struct cursor find_elf_note(const ElfW(Phdr) * segment, const char *bytes, const char *owner,
                            uint32_t type);
/* As struct code_file has it. The caller frees it. */
char *format_build_id(struct cursor note);
