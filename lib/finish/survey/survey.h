/* What the first pass over a rank's journal finds. */
#pragma once

#include "finish/id_set.h"
#include "finish/names/catalog.h"
#include "journal/format/order_end.h"

enum use { USE_TRACE = 1, USE_PROFILE = 2, USE_PROVISIONAL = 4 };

/* Of the messages to or from one peer. If both sides' figures agree and neither is irregular, every
 * traced message between them pairs. */
struct message_digest {
    uint64_t sum, traced;
    uint64_t ticks;                                 /* the sum of the ends' times */
    uint64_t last_traced_place, last_outside_place; /* so far; 0 if there is none */
    bool irregular;
};

struct survey {
    bool present; /* the rank's journal can be read */
    bool traced;  /* and goes into the archive */
    bool can_write;
    bool has_steps; /* with TRACE_SLOW_STEPS */
    struct notes notes;
    struct tallies tallies;
    struct names files; /* of MPI-IO, by their number less 1 */
    struct gate_state gate;
    enum profile_ending ending;
    uint64_t clock_identity;
    char *node;               /* as journal_node gives it */
    char *host, *ring_folder; /* the latter is NULL unless the rank has one of its own */

    /* extent.c */
    uint32_t threads, rings;
    uint32_t concurrent_threads; /* the most at a time that call MPI */
    uint32_t finalize_function;  /* MPI_Finalize's number in the journal */
    struct slots unfinished_calls;
    bool end_seen;        /* so that last_ticks is when the rank ended */
    uint64_t first_ticks; /* of the trace */
    uint64_t last_ticks;  /* the last that the rank is known to have run */

    /* uses.c */
    bool has_events;
    struct map
        uses; /* from the use_key of a function, site, region or marker to a byte of enum use */
    struct map comms;             /* from an id to the rank_list of its traced collectives */
    struct map collective_counts; /* from an id to its struct collective_count */

    /* samples.c */
    struct rank_usage usage;
    uint64_t sample_period_ns;  /* 0 if it was not sampled */
    struct note why_no_samples; /* of some or all threads; without text if there is no obstacle */

    /* requests.h */
    struct id_set
        half_traced; /* requests whose start or completion is in the trace, but not both */
    struct id_set open_receives; /* posted, but not known to be completed or cancelled */
    struct id_set lost_receives[RECEIVE_LOSSES];
    uint64_t lost_wildcards; /* those of them whose channel is unknown */

    /* digests.c */
    struct map digests; /* from 2 * peer + direction */
    unsigned order_end; /* enum order_end_flags */

    /* losses.c */
    bool has_gap;             /* calls were dropped or lost, so a digest proves nothing */
    bool has_forgotten;       /* the counts of some channels */
    bool is_whole;            /* it is traced, and no call is missing up to the rank's end */
    bool counts_all_receives; /* and the digests have every message that it received */
    uint64_t dropped_calls;
};

/* Tells a sampled site from that of a slot. */
#define SAMPLED_SITE (UINT64_C(1) << 55)

static inline uint64_t use_key(enum entry_kind kind, uint64_t number)
{
    return (uint64_t)kind << 56 | number;
}

/* A call that never returned adds to the profile's time, but not to its count of calls. */
static inline struct profile_row unfinished_row(const struct slot *call)
{
    return (struct profile_row){.kind = ROW_CALL,
                                .function = event_function(call),
                                .region = event_region(call),
                                .bin = PROFILE_NO_SIZE};
}

/* Sets rank->survey. Returns the journal for the caller to close; NULL unless `present`. */
struct journal *survey_rank(struct finishing_rank *rank);
/* Where a call that never returned ends, in the archive's time: with its rank if that end was seen,
 * and else with the job. */
uint64_t end_of_unfinished_calls(const struct finishing_rank *rank);
/* Empties `comms` and `collective_counts`, which only references_start reads. */
void survey_forget_comms(const struct survey *described);
void survey_free(const struct survey *finished);
