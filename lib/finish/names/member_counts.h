/* Whether the members of a communicator numbered its collectives alike.
 *
 * Rank 1's MPI_Bcast is refused for a bad count, and takes no number. If the others never made that
 * call, all is well. If they completed it, rank 1 is one behind from then on, and its total shows
 * it.
 */
#pragma once

#include "base/buffer.h"
#include "journal/format/collective_count.h"

/* Sums up the struct collective_count of some members. */
struct member_counts {
    uint64_t finals;                  /* members whose count is final */
    uint64_t least_begun, most_begun; /* among those */
    uint64_t first_failed;            /* UINT64_MAX if none did */
    uint32_t least_refusals, most_refusals;
};

struct member_counts member_counts_of(struct collective_count count);
void member_counts_merge(struct member_counts *counts, const struct member_counts *others);
void member_counts_encode(const struct member_counts *counts, struct buffer *encoded);
struct member_counts member_counts_decode(struct cursor *cursor);
/* The first number that may mean different calls on different members, or UINT64_MAX. */
uint64_t first_out_of_step(const struct member_counts *counts, uint64_t members);
