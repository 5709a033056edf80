/* Debug sections that are compressed with zstd, which the libdwarf and libelf of most distributions
 * cannot read. */
#pragma once

#include "base/error.h"

#include <gelf.h>

bool has_zstd_sections(Elf *elf);
/* A descriptor of a copy in memory, in which those sections are plain. The file must be of this
 * machine's kind. Returns -1 with the reason in *error. */
int copy_without_zstd(Elf *elf, const char *path, struct error *error);
