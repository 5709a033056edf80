/* The files of MPI-IO, added up over ranks by their names. */
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "profile/profile.h"

struct file_size_key {
    uint32_t file, operation, bin;
};

struct file_figures {
    uint64_t count, bytes, ns;
};

struct file_total {
    uint32_t file; /* its index among the names */
    struct file_figures figures[FILE_OPERATIONS];
    uint64_t ns, max_ns; /* of all operations: over all ranks, and on the rank with the most */
    uint32_t ranks, last_rank;
    uint64_t last_rank_ns;
};

struct file_totals {
    struct names names;
    ARRAY(struct file_total) list; /* in the order of the names */
    struct map sizes;              /* from a file_size_key to file_figures */
};

#define NO_FILE_TOTALS                                                                             \
    ((struct file_totals){.sizes = MAP_OF(struct file_size_key, struct file_figures)})

/* Add each rank once. */
void file_totals_add(struct file_totals *files, const struct profile_rank *rank);
void file_totals_free(struct file_totals *files);
