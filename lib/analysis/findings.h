/* Gathers waits into findings, and traces each finding back to where its delay began. */
#pragma once

#include "analysis/model.h"
#include "analysis/report.h"

struct findings {
    const struct analysis *analysis;
    uint32_t *groups; /* for each of the analysis's call sites, the first one of its group */
    struct memo sums, cause_ranks, paths;
};

struct findings findings_start(const struct analysis *analysis);
/* Adds the selected part of a call's wait. Ranks must come in order. */
void findings_add(struct findings *findings, uint32_t rank, uint32_t call, int64_t begin_ns,
                  int64_t ns);
/* Moves the findings into the report, and frees the rest. */
void findings_finish(struct findings *findings, struct wait_report *report);

struct stretch_key grouped_stretch(const struct findings *findings, struct stretch_key key);
struct stretch stretch_of(const struct analysis *analysis, struct stretch_key key);
void sort_rank_times(struct rank_times *times);
