/* Gathers time by place and function into a report's rows: one for each function of a region,
 * for each region without MPI calls, and for each other group of like stretches. */
#pragma once

#include "analysis/causes.h"
#include "analysis/places.h"

struct activity_rows {
    const struct analysis *analysis;
    struct map rows, variants, ranks;
    bool *holds_calls; /* by region */
};

struct activity_rows rows_start(const struct analysis *analysis);
/* `site` is a function's chief line, or 0 for the place itself. Returns the row's number. */
uint32_t rows_add(struct activity_rows *rows, uint32_t rank, struct place place, uint32_t site,
                  int64_t ns, uint64_t samples);
/* Divides each place's time by its samples. */
void rows_add_activities(struct activity_rows *rows, uint32_t rank,
                         const struct activities *activities);
/* Frees the rows and gives them longest first, without the empty ones. Unless `indices` is NULL,
 * (*indices)[number] is then a row's index or TRACE_NONE. The caller frees both. */
cause_list rows_finish(struct activity_rows *rows, uint32_t **indices);

struct activity activity_of(const struct analysis *analysis, struct place place, uint32_t site);
struct stretch stretch_of(const struct analysis *analysis, struct stretch_key key);
/* The same for all calls that a report counts as one. */
struct call_site grouped_call(const struct analysis *analysis, uint32_t call_site);
void sort_rank_times(struct rank_times *times);
