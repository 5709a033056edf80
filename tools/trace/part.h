/* The options --from and --to, which take a time or a step, and --step. */
#pragma once

#include "steps/steps.h"
#include "tools/common/options.h"

struct run_part {
    struct selection *selection; /* gets the times */
    uint64_t from_step, to_step; /* 0 unless given */
    const char *where;           /* of the steps, or NULL to find them */
};

option_parser option_from, option_to; /* struct run_part */

// clang-format off
#define PART_OPTIONS(part)                                                                     \
    {"from", "WHEN", option_from, (part), "only from this time or step: 1.5, 20ms, step:100", 0},\
    {"to", "WHEN", option_to, (part), "only until this time, or the end of this step", 0},       \
    {"step", "WHERE", option_text, &(part)->where,                                               \
     "what begins a step, as in TRACE_STEPS; by default it is found", 0}
// clang-format on

static inline bool part_has_steps(const struct run_part *part)
{
    return part->from_step || part->to_step;
}

static inline bool part_is_set(const struct run_part *part)
{
    return part_has_steps(part) || part->selection->from_ns != INT64_MIN ||
           part->selection->to_ns != INT64_MAX;
}

/* Narrows a selection to the part's steps in a list, which is the job's or one rank's. */
void narrow_to_steps(const struct run_part *part, const step_list *list,
                     struct selection *selection);
/* Fails if the run lacks the part's steps. */
bool check_part_steps(const struct run_part *part, const struct run_steps *steps,
                      struct error *error);
/* Gives the selection the times of the part's steps, if it has any, and says what they are. */
bool part_settle(const struct run_part *part, struct trace *trace, struct error *error);
/* "steps 100 to 110", or "the time from 20.0 ms to the end". The caller frees it. */
char *run_part_label(const struct run_part *part);
