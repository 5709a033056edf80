/* Translates one rank's own numbers and ticks into those of the whole job. */
#pragma once

#include "finish/names/timeline.h"
#include "finish/survey/survey.h"

/* Of a function, site, region or marker. */
struct reference {
    uint32_t entry, in_profile, in_archive;
};

struct comm_reference {
    uint32_t comm, of_its_kind; /* as Comm, and as RmaWin, IoHandle or Group */
    rank_list collectives;      /* those that all members have in the trace */
};

/* Enters what the survey found into the rank's catalog. `journal` is NULL if the rank has none. */
void references_start(struct finishing_rank *rank, const struct journal *journal);
/* Communicators can be very many, so they enter it only once the journal and the survey have given
 * up theirs. */
void references_add_comms(struct finishing_rank *rank);
/* Once the catalog is answered. It empties the catalog. */
void take_answers(struct finishing_rank *rank);
void references_free(struct finishing_rank *rank);

/* For later phases. What the survey did not find has NO_REFERENCE, or for a communicator NULL. */
struct reference reference_to(const struct finishing_rank *rank, enum entry_kind kind,
                              uint64_t number);
const struct comm_reference *reference_to_comm(const struct finishing_rank *rank, uint32_t id);
const struct timeline *rank_timeline(const struct finishing_rank *rank);
bool is_first_on_node(const struct finishing_rank *rank);
