/* Turns the kernel's records on the thread that has one ring into blocks of samples. */
#pragma once

#include "keeper/watch/code_map.h"
#include "keeper/watch/switch_budget.h"

/* Start with {.pid = ..., .ring = ..., .period_ns = ...}. */
struct ring_sampler {
    int pid;
    uint32_t ring;
    uint64_t period_ns;

    int thread_id; /* 0 for none */
    bool is_refused;
    struct thread_events events;
    struct switch_budget budget;
    struct anchor since;    /* where the next block begins */
    enum stored_kind state; /* of the thread then */

    ARRAY(struct kernel_record) addresses; /* of this round */
    bool lost_addresses;
    struct buffer latest_block, previous_block;
};

/* A round has these two steps. All of a rank's rings take the first before any takes the second,
 * since a thread may run in code that another has mapped. */
void sampler_collect(struct ring_sampler *sampler, struct code_map *code, struct anchor now);
/* Replaces latest_block, which is empty if there is nothing to keep. `thread_id` has the ring
 * now, and is sampled from here on. */
struct sampling_refusal sampler_conclude(struct ring_sampler *sampler, struct code_map *code,
                                         struct anchor now, int thread_id,
                                         const struct ring_header *ring);
void sampler_free(struct ring_sampler *sampler);
