/* The part of a trace that a report covers: some ranks, and a range of time. */
#pragma once

#include "base/rank_list.h"
#include "trace/trace.h"

struct selection {
    rank_list ranks; /* empty for all */
    int64_t from_ns, to_ns;
};

#define SELECT_EVERYTHING                                                                          \
    {                                                                                              \
        .from_ns = INT64_MIN, .to_ns = INT64_MAX                                                   \
    }

/* Fails if the selection names a rank that the trace lacks, or ends before it begins. */
bool selection_check(const struct selection *selection, const struct trace *trace,
                     struct error *error);
bool check_ranks_exist(const rank_list *ranks, const struct trace *trace, struct error *error);

/* From the first to the last time that any thread was recorded, once the threads have been read. It
 * ends before it begins if none was. */
struct selection recorded_range(const struct trace *trace);

static inline bool selects_rank(const struct selection *selection, uint32_t rank)
{
    return !selection->ranks.count || rank_list_contains(&selection->ranks, rank);
}

static inline bool selection_touches(const struct selection *selection, int64_t begin_ns,
                                     int64_t end_ns)
{
    return begin_ns <= selection->to_ns && end_ns >= selection->from_ns;
}

/* How much of an interval is selected. */
static inline int64_t selected_ns(const struct selection *selection, int64_t begin_ns,
                                  int64_t end_ns)
{
    int64_t from_ns = begin_ns > selection->from_ns ? begin_ns : selection->from_ns;
    int64_t to_ns = end_ns < selection->to_ns ? end_ns : selection->to_ns;
    return to_ns > from_ns ? to_ns - from_ns : 0;
}
