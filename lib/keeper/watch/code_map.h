/* Which file's code lay at an address of a rank, at some time since the last round.
 *
 * The kernel reports what a sampled thread maps. What other threads map is found in /proc, when an
 * address has no mapping, or has one from after MPI_Init that is no longer there. */
#pragma once

#include "base/names.h"
#include "journal/shared/watch.h"
#include "keeper/watch/perf_events.h"

/* Start with {.pid = ..., .watch = ...}. */
struct code_map {
    int pid;
    struct watch *watch; /* gets the files that samples refer to */
    ARRAY(struct known_mapping) mappings;
    struct names files;
    uint64_t earlier_files; /* that another keeper has listed */
    int64_t round_begin_ns;
    bool is_read; /* from /proc, in this round */
};

/* Call it after the last site of a round was asked for. */
void code_map_end_round(struct code_map *map, int64_t now_ns);
/* Add all of a round's mappings before asking for its sites. */
void code_map_add(struct code_map *map, struct code_mapping mapping, int64_t since_ns);
/* For when reports may have been lost. */
void code_map_read(struct code_map *map);
/* The sampled site, as journal/format/samples.h lays it out. */
uint64_t code_map_site(struct code_map *map, uint64_t address, int64_t ns);
void code_map_free(struct code_map *map);
