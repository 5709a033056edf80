/* One rank's profile, added up from its events as the tracer would have. */
#pragma once

#include "analysis/selection.h"
#include "profile/profile.h"

/* Rows name a function by its region's `name_number`, and a named region by that plus 1. A call
 * counts where it begins, and its time as far as it is selected. The caller frees the lists. */
bool profile_archive_rank(struct trace *trace, uint32_t number, const uint32_t *name_numbers,
                          const struct selection *selection, struct profile_rank *rank,
                          struct error *error);
void archive_rank_free(struct profile_rank *rank);
