/* Gathers waits into findings, and traces each finding back to where its delay began. */
#pragma once

#include "analysis/activity_rows.h"
#include "analysis/report.h"

struct findings {
    const struct analysis *analysis;
    uint32_t *groups; /* for each of the analysis's call sites, the first one of its group */
    struct memo sums, cause_ranks, paths, origins;
};

struct findings findings_start(const struct analysis *analysis);
/* Adds the selected part of a call's wait. Ranks must come in order. */
void findings_add(struct findings *findings, uint32_t rank, uint32_t call, int64_t ns);

/* A part of a finding's waiting, and what it is charged to. */
struct origin {
    uint32_t rank, cause; /* an index into the causes, or TRACE_NONE */
    struct activity what;
    uint32_t call; /* the wait with most of it */
    int64_t ns;
};

void findings_add_origin(struct findings *findings, const struct origin *origin);
/* Gives the findings their origins too, so all waits must have been added. `visit` may be NULL. */
void find_causes(struct findings *findings, struct comparisons *comparisons, struct causes *causes,
                 cause_visitor *visit, void *context);
void find_peers(const struct analysis *analysis, cause_list *causes);

/* Moves the findings into the report, and frees the rest. */
void findings_finish(struct findings *findings, struct wait_report *report);

struct stretch_key grouped_stretch(const struct findings *findings, struct stretch_key key);
