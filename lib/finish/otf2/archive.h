/* Writes the OTF2 archive: each rank its events, and then rank 0 the definitions. */
#pragma once

#include "finish/state.h"

/* Writes into the draft folder unless JOB_NO_ARCHIVE is known, sets rank->written, and tells rank 0
 * of the rank's locations or its failure. */
void write_events(struct finishing_rank *rank);
void receive_locations(struct finishing_rank *rank, uint32_t from, struct cursor *message);
/* Completes the draft with the definitions and the anchor, which go into `folder`. It fails if any
 * rank has, and gives the first reason. */
bool write_global_definitions(struct finishing_job *job, const char *folder, struct error *error);
void location_table_free(struct location_table *table);
