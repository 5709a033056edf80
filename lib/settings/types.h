/* The kinds of value that settings take. */
#pragma once

#include "settings/settings.h"

extern const struct setting_type switch_type, number_type, level_type, rate_type, call_count_type,
    size_type, ring_size_type, seconds_type, folder_type, ranks_type, steps_type, slow_steps_type,
    functions_type;

enum { BYTES_PER_CALL = 56 };

bool read_positive_count(const char *text, uint64_t *count);
/* In any case, and with or without "MPI_". */
bool names_function(const char *word, unsigned function);
