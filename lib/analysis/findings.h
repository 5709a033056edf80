/* Gathers waits into findings, and traces each finding back to where its delay began. */
#pragma once

#include "analysis/activity_rows.h"
#include "analysis/comparisons.h"
#include "analysis/report.h"

/* Each worker adds its own waits, and the first gets the findings. */
struct findings {
    const struct analysis *analysis;
    uint32_t *groups; /* for each of the analysis's call sites, the first one of its group */
    struct memo sums, cause_ranks, paths, origins;
    struct memo of_rank;       /* the current one's like_waits */
    struct sorted_list listed; /* those of the ranks before */
};

struct findings findings_start(const struct analysis *analysis);
/* Adds the selected part of a call's wait. */
void findings_add(struct findings *findings, call_id call, int64_t ns);
void findings_end_rank(struct findings *findings);
/* All workers call it, after their last rank. */
void findings_gather(struct findings *findings);

/* A part of a finding's waiting, and what it is charged to. */
struct origin {
    uint32_t rank, cause; /* an index into the causes, or TRACE_NONE */
    struct activity what;
    call_id call; /* the wait with most of it */
    int64_t ns;
};

void findings_add_origin(struct findings *findings, enum wait_kind kind, uint32_t call_site,
                         uint32_t cause_site, const struct origin *origin);
/* Gives the findings their origins too, so they must have been gathered. `visit` may be NULL. */
void find_causes(struct findings *findings, struct comparisons *comparisons, struct causes *causes,
                 cause_visitor *visit, void *context);
void find_peers(const struct analysis *analysis, cause_list *causes);

/* Moves the findings into the report, and frees the rest. */
void findings_finish(struct findings *findings, struct comparisons *comparisons,
                     struct wait_report *report);

struct stretch_key grouped_stretch(const struct findings *findings, struct stretch_key key);

/* The blamed waits, as follow_chain needs them. The caller frees the list. */
struct list index_waits(struct comparisons *comparisons);
/* Leaves no chain unless the longest waits lead from this blamed one to the origin's rank. */
void follow_chain(const struct analysis *analysis, struct list *waits, call_id call,
                  struct finding *finding);
