/* Pairs the ends of all ranks. Each rank hands in its operations in the order that it posted them,
 * and needs no other rank's data to do so. The results go into the analysis. */
#pragma once

#include "analysis/model.h"

enum end_type {
    END_SEND,
    END_RECEIVE,
    END_PROBE, /* with a context of TRACE_NONE if what it found is not known */
    END_COLLECTIVE,
    END_SIGNAL, /* the two sides of a handshake on a window */
    END_AWAIT,
    END_LOST, /* posted, but the archive does not say what became of it */
    END_CANCELLED,
};

/* One rank's side of an operation. */
struct end {
    uint64_t bytes;
    struct end_calls calls;
    uint32_t context, peer, tag;
    uint8_t type, operation;
    bool is_open; /* its request is not complete yet */
};

struct matcher {
    struct analysis *analysis;
    struct memo connections, channels; /* those that have ends without partners */
    ARRAY(uint32_t) tags;              /* by message */
    struct map probes;                 /* the latest that waits for its receive, by channel */
};

struct matcher matcher_start(struct analysis *analysis);
void matcher_add(struct matcher *matcher, uint32_t rank, const struct end *end);
/* Marks and counts what found no partner, and frees the matcher. */
void matcher_finish(struct matcher *matcher);

void add_collective_part(struct analysis *analysis, uint32_t rank, const struct end *end);
void finish_collectives(struct analysis *analysis);
